//! What a global name means in a library: its own definition, else the one import that has it.

use crate::{Form, Item, ItemKind, Library, LibraryId, Symbol};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    /// Functions and macros.
    Function,
    Variable,
    Type,
}

/// A top-level form: a library, and an index among its items.
pub type ItemId = (LibraryId, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Global {
    pub item: ItemId,
    pub role: Role,
}

/// Which of an item's names is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Itself(ItemKind),
    Constructor,
    Accessor(u32),
}

pub enum Lookup {
    Found(Global),
    /// These imports each have it.
    Clash(Vec<LibraryId>),
    Missing,
}

#[derive(Default)]
struct NameTable {
    namespaces: [BTreeMap<Rc<str>, Global>; 3],
    /// Each name that an item defines after another has.
    repeats: Vec<(usize, Rc<str>)>,
}

pub struct Names<'a> {
    pub libraries: &'a [Library],
    tables: Vec<OnceCell<NameTable>>,
}

impl<'a> Names<'a> {
    pub fn new(libraries: &'a [Library]) -> Names<'a> {
        Names { libraries, tables: libraries.iter().map(|_| OnceCell::new()).collect() }
    }

    /// None for the prelude.
    pub fn library(&self, id: LibraryId) -> Option<&'a Library> {
        self.libraries.get(id.0 as usize)
    }

    pub fn item(&self, (library, index): ItemId) -> &'a Item {
        &self.libraries[library.0 as usize].items[index]
    }

    pub fn form(&self, item: ItemId) -> &'a Form {
        self.item(item).form()
    }

    fn table(&self, id: LibraryId) -> Option<&NameTable> {
        let library = self.library(id)?;
        Some(self.tables[id.0 as usize].get_or_init(|| NameTable::new(id, library)))
    }

    fn own(&self, id: LibraryId, namespace: Namespace, name: &str) -> Option<Global> {
        self.table(id)?.namespaces[namespace as usize].get(name).copied()
    }

    fn imports(&self, id: LibraryId) -> &'a [LibraryId] {
        self.library(id).map_or(&[], |library| &library.imports)
    }

    pub fn lookup(&self, namespace: Namespace, symbol: &Symbol) -> Lookup {
        if let Some(global) = self.own(symbol.home, namespace, &symbol.name) {
            return Lookup::Found(global);
        }
        let owners = self.importers_of(namespace, symbol);
        match owners[..] {
            _ if symbol.name.starts_with('%') => Lookup::Missing,
            [] => Lookup::Missing,
            [owner] => {
                self.own(owner, namespace, &symbol.name).map_or(Lookup::Missing, Lookup::Found)
            }
            _ => Lookup::Clash(owners),
        }
    }

    /// The imports of a symbol's library that define it, privately or not.
    pub fn importers_of(&self, namespace: Namespace, symbol: &Symbol) -> Vec<LibraryId> {
        let mut owners = Vec::new();
        for import in self.imports(symbol.home) {
            if self.own(*import, namespace, &symbol.name).is_some() && !owners.contains(import) {
                owners.push(*import);
            }
        }
        owners
    }

    /// Every name that a library can use.
    pub fn visible(&self, namespace: Namespace, id: LibraryId) -> Vec<String> {
        let names = |id| {
            self.table(id)
                .into_iter()
                .flat_map(move |table| table.namespaces[namespace as usize].keys())
        };
        let imported = self
            .imports(id)
            .iter()
            .flat_map(|import| names(*import))
            .filter(|name| !name.starts_with('%'));
        names(id).chain(imported).map(|name| name.to_string()).collect()
    }

    /// Whether an import has reported errors, and so may lack what it was meant to define.
    pub fn has_broken_import(&self, id: LibraryId) -> bool {
        self.imports(id).iter().any(|import| {
            self.library(*import)
                .is_some_and(|library| library.is_broken && library.items.is_empty())
        })
    }

    /// The root's items that define a name a second time, with that name.
    pub fn repeats(&self) -> Vec<(usize, Rc<str>)> {
        self.table(LibraryId::ROOT).map(|table| table.repeats.clone()).unwrap_or_default()
    }
}

impl NameTable {
    fn new(id: LibraryId, library: &Library) -> NameTable {
        let mut table = NameTable::default();
        let mut shaders = Vec::new();
        for (index, item) in
            library.items.iter().enumerate().filter(|(_, item)| !item.name.is_empty())
        {
            let Some(kind) = item.kind else { continue };
            let mut add = |namespace, name: Rc<str>, role| {
                table.add(namespace, name, Global { item: (id, index), role })
            };
            match kind {
                ItemKind::Constant => {
                    add(Namespace::Variable, item.name.clone(), Role::Itself(kind))
                }
                ItemKind::Function | ItemKind::Macro => {
                    add(Namespace::Function, item.name.clone(), Role::Itself(kind))
                }
                ItemKind::Type => add(Namespace::Type, item.name.clone(), Role::Itself(kind)),
                ItemKind::Struct => {
                    add(Namespace::Type, item.name.clone(), Role::Itself(kind));
                    for (name, role) in struct_functions(item) {
                        add(Namespace::Function, name, role);
                    }
                }
                ItemKind::Shader if shaders.contains(&&item.name) => {
                    table.repeats.push((index, item.name.clone()))
                }
                ItemKind::Shader => shaders.push(&item.name),
            }
        }
        table
    }

    fn add(&mut self, namespace: Namespace, name: Rc<str>, global: Global) {
        if *self.namespaces[namespace as usize].entry(name.clone()).or_insert(global) != global {
            self.repeats.push((global.item.1, name));
        }
    }
}

/// The constructor and the accessors that a `defstruct` defines.
pub fn struct_functions(item: &Item) -> impl Iterator<Item = (Rc<str>, Role)> {
    let (privacy, name) = item.name.split_at(usize::from(item.name.starts_with('%')));
    let accessors = (0..).zip(slots(item.form())).filter_map(|(field, slot)| {
        let slot = slot.head().or(slot.name())?;
        Some((format!("{}-{slot}", item.name).into(), Role::Accessor(field)))
    });
    [(format!("{privacy}MAKE-{name}").into(), Role::Constructor)].into_iter().chain(accessors)
}

/// The slots of a `defstruct`, after its name and docstring.
pub fn slots(definition: &Form) -> &[Form] {
    match definition.list().unwrap_or_default() {
        [_, _, doc, slots @ ..] if doc.string().is_some() => slots,
        [_, _, slots @ ..] => slots,
        _ => &[],
    }
}
