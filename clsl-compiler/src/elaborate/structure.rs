//! `defstruct`: its layout, which is `#[repr(C)]`'s, its constructor and its slots.

use super::binding::split_doc;
use super::meaning::Env;
use super::scope::Referent;
use super::{Call, Elaborator, Meaning, Values};
use crate::advice::did_you_mean;
use crate::names::{ItemId, slots};
use crate::output::{self, DataType, Name};
use crate::tree::{OriginId, Place, Step};
use crate::types::{StructSlot, StructType, Type};
use crate::{ErrorKind, Form, advice, limits};
use std::rc::Rc;

pub fn name_of(form: &Form) -> Name {
    Name { text: form.name().unwrap_or_default().into(), span: form.span }
}

pub fn field_place(place: &Place, definition: &StructType, index: usize) -> Place {
    place.step(Step::Field(index as u32), definition.fields[index].ty.clone())
}

impl Elaborator<'_, '_> {
    pub(super) fn definition_name(&self) -> Name {
        name_of(&self.draft.body().origin(OriginId(0)).form)
    }

    /// The struct that `item` defines, laid out when it is first named.
    pub(super) fn structure(&mut self, item: ItemId, used_at: &Form) -> Option<Rc<StructType>> {
        if let Some(definition) = self.globals.laid_out(item) {
            return Some(definition);
        }
        let Some(definition) = self.defining(item, used_at, |this| this.lay_out(item)) else {
            self.globals.refuse(item);
            return self.reporter.already_refused();
        };
        Some(self.globals.keep_struct(item, definition))
    }

    fn lay_out(&mut self, item: ItemId) -> Option<StructType> {
        let form = self.globals.names().form(item);
        let fields: Vec<_> =
            slots(form).iter().map(|slot| self.slot(slot, Env::global(item.0))).collect();
        let name = form.list()?[1].symbol()?.name.clone();
        let mut definition = StructType {
            library: item.0,
            name,
            fields: Vec::new(),
            size: 0,
            alignment: 1,
            leaf_count: 0,
        };
        for (name, ty) in fields.into_iter().collect::<Option<Vec<_>>>()? {
            let (offset, first_leaf) =
                (definition.size.next_multiple_of(ty.alignment()), definition.leaf_count);
            definition.size = offset + ty.size();
            definition.alignment = definition.alignment.max(ty.alignment());
            definition.leaf_count = first_leaf.saturating_add(ty.leaf_count());
            definition.fields.push(StructSlot { name, ty, offset, first_leaf });
        }
        definition.size = definition.size.next_multiple_of(definition.alignment);
        if !(1..=limits::STRUCT_FIELDS).contains(&definition.leaf_count)
            || definition.size > limits::TYPE_BYTES
        {
            let message = format!(
                "a struct has from 1 to {} slots, with those of the structs in it, and takes less than 4 GiB.",
                limits::STRUCT_FIELDS
            );
            return self.error(ErrorKind::Limit, form, message);
        }
        Some(definition)
    }

    fn slot(&mut self, slot: &Form, env: Env) -> Option<(Rc<str>, Type)> {
        let Some([name, written]) =
            slot.list().filter(|parts| parts.first().is_some_and(|name| name.symbol().is_some()))
        else {
            return self.error(
                ErrorKind::Syntax,
                slot,
                format!(
                    "a slot is written (NAME TYPE), and {} is not.{}",
                    slot.brief(),
                    advice::forms::for_slot(slot)
                ),
            );
        };
        let (name, ty) =
            (self.binder(name)?.symbol()?.name.clone(), self.sized_type(written, env)?);
        Some((name, self.settled(&ty)))
    }

    /// None for a struct that Rust cannot have.
    pub fn export_struct(mut self) -> Option<output::Struct> {
        let item = self.item;
        let form = self.globals.names().form(item);
        let definition =
            if self.globals.is_refused(item) { None } else { self.structure(item, form) };
        if definition.clone().is_some_and(|definition| Type::Struct(definition).has_bool_slot()) {
            return None;
        }
        let field = |(index, slot): (usize, &Form)| {
            let name = name_of(slot.list().and_then(<[Form]>::first).unwrap_or(slot));
            match definition.as_ref().map(|definition| &definition.fields[index]) {
                Some(field) => output::Field {
                    name,
                    ty: self.rust_type(&field.ty, None),
                    offset: field.offset as u32,
                    size: field.ty.size() as u32,
                },
                None => output::Field { name, ty: DataType::Unknown, offset: 0, size: 0 },
            }
        };
        Some(output::Struct {
            name: self.definition_name(),
            doc: split_doc(form.list().and_then(|parts| parts.get(2..)).unwrap_or_default())
                .0
                .map(String::from),
            fields: slots(form)
                .iter()
                .enumerate()
                .map(field)
                .filter(|field| !field.name.text.is_empty())
                .collect(),
            size: definition.map_or(0, |definition| definition.size as u32),
        })
    }

    pub(super) fn field_named(
        &mut self,
        definition: &StructType,
        name: &str,
        form: &Form,
        prefix: &str,
    ) -> Option<usize> {
        definition.fields.iter().position(|field| &*field.name == name).or_else(|| {
            let nearest =
                did_you_mean(name, prefix, definition.fields.iter().map(|field| &field.name));
            self.error(
                ErrorKind::UnknownName,
                form,
                format!("{} has no slot {}.{nearest}", definition.name, form.brief()),
            )
        })
    }

    /// The `:keyword value` pairs among a call's last `arguments`.
    pub(super) fn keyword_pairs<'f>(
        &mut self,
        arguments: &'f [Form],
        call: Call,
    ) -> Option<Vec<(&'f str, &'f Form, &'f Form)>> {
        let mut pairs: Vec<(&str, &Form, &Form)> = Vec::new();
        for pair in arguments.chunks(2) {
            match (pair[0].keyword(), pair.get(1)) {
                (Some(key), _) if pairs.iter().any(|(earlier, ..)| *earlier == key) => {
                    return self.error(
                        ErrorKind::Clash,
                        &pair[0],
                        format!(":{key} is given twice."),
                    );
                }
                (Some(key), Some(value)) => pairs.push((key, &pair[0], value)),
                _ => {
                    return self.error(
                        ErrorKind::Syntax,
                        &pair[0],
                        format!(
                            "{} takes pairs of a keyword and a value here, and {} starts no pair.",
                            call.name(),
                            pair[0].brief()
                        ),
                    );
                }
            }
        }
        Some(pairs)
    }

    pub(super) fn make_struct(
        &mut self,
        definition: &Rc<StructType>,
        call: Call,
    ) -> Option<Meaning> {
        if let Some(first) = call.arguments.first().filter(|first| first.keyword().is_none()) {
            let message = format!(
                "{0} takes each value after its slot's keyword, as in ({0} :{1} {2}).",
                call.name(),
                definition.fields[0].name,
                first.brief()
            );
            return self.error(ErrorKind::Syntax, first, message);
        }
        let (pairs, ty) =
            (self.keyword_pairs(call.arguments, call)?, Type::Struct(definition.clone()));
        self.typer().check_variable_size(&ty, call.form)?;
        let place = if pairs.len() == definition.fields.len() {
            self.draft.temporary(ty)
        } else {
            self.draft.filled(ty, None, call.form)
        };
        let fill = |(key, keyword, value): (&str, &Form, &Form)| {
            let (index, value) =
                (self.field_named(definition, key, keyword, ":"), self.argument(value, call.env));
            let field = field_place(&place, definition, index?);
            self.typer().expect(&value, &field.ty, |ty| {
                format!("the slot {key} of {} is {ty}", definition.name)
            })?;
            self.draft.write(&field, &value.meaning, true, call.form);
            Some(())
        };
        pairs.into_iter().map(fill).collect::<Vec<_>>().into_iter().collect::<Option<()>>()?;
        Some(Meaning::Place(place))
    }

    pub(super) fn with_slots_form(&mut self, call: Call) -> Values {
        let entries = self.entries(&call.arguments[0], (0, 1), "SLOT or (NAME SLOT)")?;
        self.check_distinct(entries.iter().map(|(name, _)| *name));
        let instance = self.argument_as(&call.arguments[1], call.env, true);
        let owner = match &instance.meaning {
            Meaning::Place(place @ Place { ty: Type::Struct(definition), .. }) => {
                Some((place, definition))
            }
            _ => self.typer().wrong_type(&instance, "WITH-SLOTS takes a struct", ""),
        };
        let env = entries.iter().fold(call.env, |env, (name, slot)| {
            let slot = slot.first().unwrap_or(name);
            let field = owner.and_then(|(place, definition)| {
                Some(field_place(
                    place,
                    definition,
                    self.field_named(definition, slot.name().unwrap_or(""), slot, "")?,
                ))
            });
            let binding =
                Referent::Meaning(self.alias(field.map_or(Meaning::Unknown, Meaning::Place)));
            self.with_variable(env, name, binding)
        });
        self.body_forms(&call.arguments[2..], env, call.want)
    }
}
