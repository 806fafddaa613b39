//! One call, as a journal keeps it.

use super::marks::Region;
use crate::common::Result;
use crate::plan::arguments::{KeptArgument, Use};
use crate::plan::call::{Call, Operand};
use crate::plan::dispatch::Request;
use crate::plan::resources::{Keeper, RawSlice};
use crate::plan::step::{KeptArguments, KeptShader};
use clsl_ir::{Access, Precision, Purpose};

pub(crate) struct Entry {
    /// What messages call it.
    pub(super) subject: String,
    pub(super) terms: Vec<Term>,
    pub(super) way: Way,
    /// The watched uniforms that it takes: the number of each watch, and its first byte among the uniforms.
    pub(super) uniforms: Vec<(usize, u32)>,
}

/// A buffer or an image that a call uses.
pub(super) struct Term {
    pub name: String,
    /// It is replaced by a copy, before what is needed of it is overwritten.
    pub memory: KeptArgument,
    /// Where it was for the call.
    pub region: Region,
    /// Whether what the call writes changes with it.
    pub is_source: bool,
    pub is_written: bool,
    /// Set if the way back takes or gives its gradient.
    pub precision: Option<Precision>,
    /// Whether the way back reads it, and whether it is an image that has been overwritten since.
    pub is_needed: bool,
    pub is_lost: bool,
    /// Whether, before the call, it changed with anything that is watched.
    pub was_varied: bool,
}

/// The backward of an algorithm. It is given each term's value and gradient, where the term has those.
pub(crate) type Rule = Box<dyn Fn(Vec<[Option<RawSlice>; 2]>) -> Result<()> + Send>;

/// How gradients go back through an entry.
pub(super) enum Way {
    /// They cannot, for this reason.
    Blocked(&'static str),
    /// Its one term gets contents that change with nothing.
    Overwrite,
    /// Its one term is watched from here on, by the watch with this number.
    Watch(usize),
    /// From its first term to its second.
    Copy,
    /// Its terms are the bindings, and then any counts of workgroups.
    Shader(Option<Request<'static>>, KeptShader, KeptArguments),
    Algorithm(Rule),
}

struct AsItIs;

impl Keeper for AsItIs {
    fn slice(&self, slice: &RawSlice) -> RawSlice {
        slice.clone()
    }
}

impl Term {
    fn new(name: &str, memory: KeptArgument, access: Access) -> Term {
        let region = match &memory {
            KeptArgument::Buffer(slice) => Region::of(slice),
            KeptArgument::Image(image) | KeptArgument::Texture(image, ..) => {
                Region::of_image(image)
            }
        };
        let (is_source, is_written) = (access != Access::Write, access != Access::Read);
        let (precision, is_needed, is_lost, was_varied) = Default::default();
        Term {
            name: name.into(),
            memory,
            region,
            is_source,
            is_written,
            precision,
            is_needed,
            is_lost,
            was_varied,
        }
    }

    /// That of a buffer whose elements are single floats.
    pub fn precision_of(slice: &RawSlice) -> Precision {
        match slice.element_size {
            2 => Precision::Narrow,
            4 => Precision::Single,
            _ => Precision::Double,
        }
    }

    pub fn slice(&self) -> Option<&RawSlice> {
        if let KeptArgument::Buffer(slice) = &self.memory { Some(slice) } else { None }
    }
}

impl Entry {
    fn new(subject: String, terms: Vec<Term>, way: Way) -> Entry {
        Entry { subject, terms, way, uniforms: Vec::new() }
    }

    pub(super) fn about(slice: &RawSlice, way: Way) -> Entry {
        Entry::new(
            String::new(),
            vec![Term::new("", KeptArgument::Buffer(slice.clone()), Access::Write)],
            way,
        )
    }

    /// The last of `buffers` is the output.
    pub fn of_algorithm(name: &str, buffers: &[(&str, &RawSlice)], rule: Rule) -> Entry {
        let term = |(index, (name, slice)): (usize, &(&str, &RawSlice))| {
            let is_input = index + 1 < buffers.len();

            let access = if is_input { Access::Read } else { Access::Write };
            let term = Term::new(name, KeptArgument::Buffer((*slice).clone()), access);
            Term { precision: Some(Term::precision_of(slice)), is_needed: is_input, ..term }
        };
        Entry::new(
            format!("`{name}`"),
            buffers.iter().enumerate().map(term).collect(),
            Way::Algorithm(rule),
        )
    }

    pub(super) fn of_call(call: Call) -> Entry {
        let term = |(operand, access)| match operand {
            Operand::Buffer(slice) => Term::new("", KeptArgument::Buffer(slice.clone()), access),
            // What is written may be only a part of an image, whose rest stays as it was.
            Operand::Image(image) => {
                let access = if access == Access::Read { access } else { Access::ReadWrite };
                Term::new("", KeptArgument::Image(image.clone()), access)
            }
        };
        let terms = || call.operands().into_iter().map(term).collect();
        match call {
            Call::Dispatch(request, shader) => Entry::of_dispatch(request, shader),
            Call::Pass(_) => {
                let why = "a draw has no gradient. Do that work in a compute shader";
                Entry::new(
                    format!("the draw of `{}`", call.describe().0),
                    terms(),
                    Way::Blocked(why),
                )
            }
            Call::Copy { .. } => Entry::new("a copy".into(), terms(), Way::Copy),
            Call::Write(..) | Call::Fill(..) => Entry::new(String::new(), terms(), Way::Overwrite),
            Call::WriteImage((image, part), _)
                if image.texels(part).bytes() == image.shape.bytes() =>
            {
                let whole = Term::new("", KeptArgument::Image(image.clone()), Access::Write);
                Entry::new(String::new(), vec![whole], Way::Overwrite)
            }
            Call::WriteImage(..)
            | Call::CopyImage { .. }
            | Call::CopyToImage(..)
            | Call::CopyFromImage(..)
            | Call::Stretch { .. } => {
                let why = "an image has no gradient. Keep those numbers in a buffer";
                Entry::new(
                    "a copy to or from an image, or the making of mipmaps".into(),
                    terms(),
                    Way::Blocked(why),
                )
            }
        }
    }

    fn of_dispatch(request: Request, shader: Use) -> Entry {
        let Use { program, arguments } = shader;
        let kept = KeptArguments::of(arguments, &AsItIs);
        let given = program.bindings.iter().zip(&kept.resources);
        let mut terms = Vec::from_iter(
            given.map(|(binding, it)| Term::new(&binding.name, it.clone(), binding.access)),
        );
        let subject = format!("shader `{}`", program.name);
        let Some(backward) = &program.backward else {
            let why = "it has no gradient. A shader of your own gets one from the option :differentiate. Of the \
                 algorithms, only `reduce_into`, `matmul`, `softmax`, `layer_norm` and `attention` have one";
            return Entry::new(subject, terms, Way::Blocked(why));
        };
        for role in &backward.0.roles {
            match (role.purpose, terms.get_mut(role.of as usize)) {
                (Purpose::Value { is_read, is_source }, Some(term)) => {
                    (term.is_needed, term.is_source) = (is_read, is_source)
                }
                (Purpose::Gradient { precision, .. }, Some(term)) => {
                    term.precision = Some(precision)
                }
                _ => {}
            }
        }
        let request = match request {
            Request::Workgroups(counts) => Some(Request::Workgroups(counts)),
            Request::Covering(counts) => Some(Request::Covering(counts)),
            Request::Invocations(counts) => Some(Request::Invocations(counts)),
            Request::Indirect(counts) => {
                let term = Term::new("", KeptArgument::Buffer(counts.clone()), Access::Read);
                terms.push(Term { is_source: false, is_needed: true, ..term });
                None
            }
        };
        let shader = KeptShader::of((program, &arguments.constants, &arguments.fields));
        Entry::new(subject, terms, Way::Shader(request, shader, kept))
    }

    /// Makes it a call that no gradient goes back through, unless none would have to.
    pub(super) fn block(&mut self, why: &'static str) {
        if !matches!(self.way, Way::Overwrite | Way::Watch(_)) {
            self.way = Way::Blocked(why);
            self.terms.iter_mut().for_each(|term| (term.precision, term.is_needed) = (None, false));
        }
    }
}
