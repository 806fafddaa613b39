//! What all the definitions of one library share: the top-level names, and what is known of each.

use super::meaning::Closure;
use super::trace::Trace;
use crate::names::{ItemId, Names};
use crate::types::StructType;
use crate::{Form, Library, macros, prelude};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub struct Globals<'a> {
    names: Names<'a>,
    /// The definitions that have been refused, whose uses say nothing more.
    refused: BTreeSet<ItemId>,
    /// The constants and structs whose definitions are being read, outermost first.
    open: Vec<ItemId>,
    structs: BTreeMap<ItemId, Rc<StructType>>,
    prelude: BTreeMap<Rc<str>, Form>,
    /// The constants that macros have read.
    macro_constants: BTreeMap<ItemId, macros::ConstantValue>,
    /// The functions whose bodies have been looked at.
    expanded: BTreeSet<*const Form>,
    /// One function of each cycle that has been reported.
    recursive: BTreeSet<*const Form>,
    gensyms: u32,
    /// What has been met in the definition in hand, if a tool asks.
    pub trace: Option<Trace>,
}

impl<'a> Globals<'a> {
    pub fn new(libraries: &'a [Library]) -> Globals<'a> {
        Globals {
            names: Names::new(libraries),
            refused: BTreeSet::new(),
            open: Vec::new(),
            structs: BTreeMap::new(),
            prelude: BTreeMap::new(),
            macro_constants: BTreeMap::new(),
            expanded: BTreeSet::new(),
            recursive: BTreeSet::new(),
            gensyms: 0,
            trace: None,
        }
    }

    pub(super) fn names(&self) -> &Names<'a> {
        &self.names
    }

    pub(super) fn refuse(&mut self, item: ItemId) {
        self.refused.insert(item);
    }

    pub(super) fn is_refused(&self, item: ItemId) -> bool {
        self.refused.contains(&item)
    }

    /// Starts to read a constant or a struct. If that is what led here, it refuses the whole cycle, and says why.
    pub(super) fn open(&mut self, item: ItemId) -> Result<(), String> {
        let Some(start) = self.open.iter().position(|other| *other == item) else {
            self.open.push(item);
            return Ok(());
        };
        self.refused.extend(&self.open[start..]);
        let name = |item: &ItemId| &*self.names.item(*item).name;
        let cycle: Vec<&str> = self.open[start..].iter().chain([&item]).map(name).collect();
        Err(format!("{} is defined by way of itself: {}.", name(&item), cycle.join(" uses ")))
    }

    pub(super) fn close(&mut self) {
        self.open.pop();
    }

    pub(super) fn has_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub(super) fn laid_out(&self, item: ItemId) -> Option<Rc<StructType>> {
        self.structs.get(&item).cloned()
    }

    /// Gives the one `Rc` by which the struct's type is told from others.
    pub(super) fn keep_struct(&mut self, item: ItemId, definition: StructType) -> Rc<StructType> {
        self.structs.entry(item).or_insert(Rc::new(definition)).clone()
    }

    /// The prelude's `defun` of this name, which is read only once.
    pub(super) fn prelude_function(&mut self, name: &Rc<str>) -> Option<Form> {
        if !self.prelude.contains_key(name) {
            self.prelude.insert(name.clone(), prelude::find(name)?);
        }
        self.prelude.get(name).cloned()
    }

    pub(super) fn macro_constant(&self, item: ItemId) -> Option<macros::ConstantValue> {
        self.macro_constants.get(&item).cloned()
    }

    pub(super) fn keep_macro_constant(&mut self, item: ItemId, constant: macros::ConstantValue) {
        self.macro_constants.insert(item, constant);
    }

    /// Notes that a function's body is being looked at, and gives whether that is the first time.
    pub(super) fn first_expansion(&mut self, function: &Closure) -> bool {
        self.expanded.insert(function.identity())
    }

    /// Whether a cycle of functions is new, from whichever of them it is entered.
    pub(super) fn is_new_cycle(&mut self, cycle: &[&Closure]) -> bool {
        let least = cycle.iter().map(|function| function.identity()).min();
        least.is_some_and(|function| self.recursive.insert(function))
    }

    /// How many symbols `gensym` has made.
    pub(super) fn gensyms(&self) -> u32 {
        self.gensyms
    }

    /// After an expansion that counted on to `gensyms`. One that it led to may have counted further.
    pub(super) fn raise_gensyms(&mut self, gensyms: u32) {
        self.gensyms = self.gensyms.max(gensyms);
    }
}
