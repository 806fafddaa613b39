//! The forms that a device's reports can name.

use crate::tree::{Body, OriginId};
use crate::{Location, Span};
use clsl_ir::{Function, Instruction, Node, Program, Proof, Site, each_node_mut};
use std::collections::BTreeMap;

/// Lists the program's sites, and puts an index into that list in place of each origin's number.
pub fn number_sites(
    body: &Body,
    program: &mut Program,
    function: &mut Function,
    locate: &dyn Fn(Span) -> Location,
) {
    let mut sites = Sites { body, locate, indices: BTreeMap::new(), list: Vec::new() };
    each_node_mut(&mut function.body, &mut |node| {
        if let Node::Do(Instruction { site: Some(site), .. })
        | Node::Loop { site: Some(site), .. } = node
        {
            *site = sites.index(OriginId(*site));
        }
    });
    for message in &mut program.messages {
        message.site = sites.index(OriginId(message.site));
    }
    if let Some(Proof::Assuming(assumptions)) = &mut program.proof {
        for ceiling in &mut assumptions.ceilings {
            ceiling.site = ceiling.site.map(|site| sites.index(OriginId(site)));
        }
    }
    program.sites = sites.list;
}

struct Sites<'a> {
    body: &'a Body,
    locate: &'a dyn Fn(Span) -> Location,
    /// A macro's call is the span of all that it makes, so the head tells those forms apart.
    indices: BTreeMap<(Span, Option<&'a str>), u32>,
    list: Vec<Site>,
}

impl Sites<'_> {
    fn index(&mut self, origin: OriginId) -> u32 {
        let form = &self.body.origin(self.body.written(origin)).form;
        *self.indices.entry((form.span, form.head())).or_insert_with(|| {
            let Location { file, line, column } = (self.locate)(form.span);
            self.list.push(Site { file, line, column, form: form.brief() });
            self.list.len() as u32 - 1
        })
    }
}
