//! The option `:generic`. Such a shader is elaborated once for each choice of the types that it lists.

use super::Elaborator;
use super::meaning::Env;
use super::scope::Referent;
use super::structure::name_of;
use crate::output::{DataType, TypeArgument};
use crate::types::Type;
use crate::{ErrorKind, Form, limits};

impl Elaborator<'_, '_> {
    /// Binds the type parameters among a shader's `options` to their types in choice number `instance`.
    pub(super) fn type_parameters(
        &mut self,
        options: &[Form],
        instance: usize,
        outer: Env,
    ) -> (Env, Vec<TypeArgument>) {
        let Some([_, list]) =
            options.as_chunks().0.iter().find(|[key, _]| key.keyword() == Some("GENERIC"))
        else {
            return (outer, Vec::new());
        };
        let Some(entries) = self.entries(list, (1, usize::MAX), "(NAME TYPE ...)") else {
            // Each use of a parameter would be refused too.
            self.reporter.give_up(false);
            return (outer, Vec::new());
        };
        self.check_distinct(entries.iter().map(|(name, _)| *name));
        let listed =
            Vec::from_iter(entries.iter().map(|(_, forms)| self.listed_types(forms, outer)));
        let mut later =
            entries.iter().fold(1, |all: usize, (_, forms)| all.saturating_mul(forms.len()));
        if later > limits::INSTANCES {
            let message = format!(
                "it would be compiled for {later} choices of types, and the limit is {}. List fewer types, or have a macro define a shader for each choice that is needed.",
                limits::INSTANCES
            );
            self.error::<()>(ErrorKind::Limit, list, message);
        }
        let (mut env, mut arguments, is_sound) = (outer, Vec::new(), !self.reporter.has_errors());
        for ((name, forms), types) in entries.into_iter().zip(listed) {
            later = (later / forms.len()).max(1);
            let chosen = instance / later % forms.len();
            let ty = types.filter(|_| is_sound).map(|types| types[chosen].clone());
            arguments.extend(ty.as_ref().map(|ty| TypeArgument {
                parameter: name_of(name),
                text: forms[chosen].to_string(),
                ty: self.rust_type(ty, None),
                choices: forms.len(),
            }));
            env.types = self.extend(env.types, name, Referent::Type(ty), env.home);
        }
        if !arguments.is_empty() {
            let clause = |it: &TypeArgument| format!("{} is {}", it.parameter.text, it.text);
            let clauses = Vec::from_iter(arguments.iter().map(clause)).join(" and ");
            self.reporter
                .rename(format!("shader {}, where {clauses}", self.definition_name().text));
        }
        (env, arguments)
    }

    /// The types of one entry, which Rust must be able to tell apart.
    fn listed_types(&mut self, forms: &[Form], env: Env) -> Option<Vec<Type>> {
        let mut known: Vec<(DataType, &Form)> = Vec::new();
        let listed = |form| {
            let ty = self.sized_type(form, env)?;
            let ty = self.settled(&ty);
            self.check_storable(&ty, form, "a type parameter")?;
            let rust_type = self.rust_type(&ty, None);
            if let Some((_, first)) = known.iter().find(|(other, _)| *other == rust_type) {
                let message = format!(
                    "{first} and {form} are one type to Rust, which could not tell which is meant. List only one."
                );
                return self.error(ErrorKind::Clash, form, message);
            }
            known.push((rust_type, form));
            Some(ty)
        };
        Vec::from_iter(forms.iter().map(listed)).into_iter().collect()
    }
}
