//! Calls of macros at a library's top level, which give way to the definitions that they make.

use super::meaning::Env;
use super::{Call, Elaborator, Globals};
use crate::folding::Fold;
use crate::names::{Lookup, Namespace, Role, struct_functions};
use crate::report::Reporter;
use crate::{
    Diagnostic, ErrorKind, Form, FormKind, Item, ItemKind, Library, LibraryId, Location, Span,
    Symbol, limits, macros,
};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Past any that a definition's own macros count to.
const FIRST_GENSYM: u32 = 1 << 30;

/// What the calls have used up between them.
struct Spending {
    gensyms: u32,
    steps_left: u64,
    forms: usize,
}

/// Expands the calls of `libraries[0]`, and gives why any could not be. Those are taken out.
///
/// It goes in rounds, since a call may need a macro or a constant that another defines.
pub fn expand_top_level(
    libraries: &mut [Library],
    locate: &dyn Fn(Span) -> Location,
    fold: Fold,
) -> Vec<Diagnostic> {
    let mut spending = Spending { gensyms: FIRST_GENSYM, steps_left: macros::MAX_STEPS, forms: 0 };
    let is_call = |item: &Item| item.kind.is_none() && item.form().head().is_some();
    for round in 0.. {
        if !libraries.first().is_some_and(|root| root.items.iter().any(is_call)) {
            break;
        }
        let (mut globals, mut reporter) =
            (Globals::new(libraries), Reporter::new(libraries, locate));
        globals.raise_gensyms(spending.gensyms);
        let expand = |(index, item): (usize, &Item)| {
            let callee = is_call(item).then(|| callee(&globals, item.form()))??;
            let elaborator =
                Elaborator::new(&mut globals, &mut reporter, fold, (LibraryId::ROOT, index));
            Some(elaborator.top_level_forms(callee, round, &mut spending))
        };
        // For each item, none if it is no call, and then none if it was refused.
        let expansions = Vec::from_iter(libraries[0].items.iter().enumerate().map(expand));
        let (refusals, goes_on) =
            (reporter.into_diagnostics(), expansions.iter().flatten().any(Option::is_some));
        spending.gensyms = globals.gensyms();
        let goes_on = goes_on && refusals.iter().all(|refusal| refusal.kind != ErrorKind::Limit);
        for (item, expansion) in std::mem::take(&mut libraries[0].items).into_iter().zip(expansions)
        {
            match expansion {
                Some(Some(forms)) => libraries[0].items.extend(forms.into_iter().map(Item::new)),
                Some(None) if !goes_on => {}
                _ => libraries[0].items.push(item),
            }
        }
        if !goes_on {
            return refusals;
        }
    }
    Vec::new()
}

enum TopLevel {
    Progn,
    Macro(Form),
}

fn callee(globals: &Globals, form: &Form) -> Option<TopLevel> {
    let head = form.list()?.first()?.symbol()?;
    match globals.names().lookup(Namespace::Function, head) {
        Lookup::Found(global) if global.role == Role::Itself(ItemKind::Macro) => {
            Some(TopLevel::Macro(globals.names().form(global.item).clone()))
        }
        _ => (&*head.name == "PROGN").then_some(TopLevel::Progn),
    }
}

impl Elaborator<'_, '_> {
    fn top_level_forms(
        mut self,
        callee: TopLevel,
        round: usize,
        spending: &mut Spending,
    ) -> Option<Vec<Form>> {
        let form = self.globals.names().form(self.item);
        let mut forms = Vec::new();
        if let TopLevel::Macro(definition) = callee {
            self.budget.leave_macro_steps(spending.steps_left);
            let call = Call { form, arguments: &[], env: Env::global(LibraryId::ROOT), want: 0 };
            let expansion = self.expand_macro(&definition, 1, call);
            spending.steps_left = self.budget.macro_steps();
            splice(&expansion?, &mut forms);
        } else {
            splice(form, &mut forms);
        }
        spending.forms += forms.len();
        if round >= limits::DEPTH || spending.forms > limits::TOP_LEVEL_FORMS {
            let message = format!(
                "the macros at the top level make more than {} forms, or expand {} times over. Does an expansion always call its macro again?",
                limits::TOP_LEVEL_FORMS,
                limits::DEPTH
            );
            return self.error(ErrorKind::Limit, form, message);
        }
        let defined = defined_names(&forms);
        Some(forms.iter().map(|form| adopted(form, &defined)).collect())
    }
}

/// Adds `form`, or the forms of a `progn`. `nil` defines nothing.
fn splice(form: &Form, forms: &mut Vec<Form>) {
    match (form.head(), form.list()) {
        (Some("PROGN"), Some([_, inner @ ..])) => inner.iter().for_each(|form| splice(form, forms)),
        (_, Some([])) => {}
        _ => forms.push(form.clone()),
    }
}

/// The names that `forms` define with symbols from another library's template.
fn defined_names(forms: &[Form]) -> BTreeSet<(Rc<str>, LibraryId)> {
    let mut names = BTreeSet::new();
    for item in forms.iter().cloned().map(Item::new).filter(|item| item.kind.is_some()) {
        let symbol = item.form().list().and_then(|parts| parts.get(1)?.symbol());
        let Some(Symbol { name, home }) = symbol else { continue };
        names.insert((name.clone(), *home));
        if item.kind == Some(ItemKind::Struct) {
            names.extend(struct_functions(&item).map(|(name, _)| (name, *home)));
        }
    }
    names.retain(|(_, home)| *home != LibraryId::ROOT);
    names
}

/// `form` with the `defined` names as this library's, since it is here that they are defined.
fn adopted(form: &Form, defined: &BTreeSet<(Rc<str>, LibraryId)>) -> Form {
    let each = |parts: &[Form]| parts.iter().map(|part| adopted(part, defined)).collect();
    form.with_kind(match &form.kind {
        _ if defined.is_empty() => return form.clone(),
        FormKind::Symbol(Symbol { name, home }) if defined.contains(&(name.clone(), *home)) => {
            FormKind::Symbol(Symbol { name: name.clone(), home: LibraryId::ROOT })
        }
        FormKind::List(parts) => FormKind::List(each(parts)),
        FormKind::Vector(parts) => FormKind::Vector(each(parts)),
        atom => atom.clone(),
    })
}
