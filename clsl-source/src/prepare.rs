//! From a library as it is written to the forms that its macro gives the compiler.

use crate::syntax::{Syntax, SyntaxKind, symbol};
use clsl_compiler::project::{Source, SourceMap};
use clsl_compiler::read::{Reading, read_text};
use clsl_compiler::{Diagnostic, ErrorKind, Form, FormKind, LibraryId};
use std::ops::Range;

const USE: &str = ":USE takes a list of Rust paths, as in :use (crate::geometry).";
const CLAUSES: &str = "after the struct come, in this order: (:use ...) if needed, (:element TYPE), \
                       (:result TYPE) for an epilogue that has one, \
                       (&uniform ...) and (&constant ...) if there are fields, (:identity FORM) for \
                       an operator, and (lambda ...).";

/// Each of its spans means in `syntax` what it does to the compiler.
pub fn source(syntax: &Syntax) -> Source {
    let mut reading = Reading { forms: syntax.forms.clone(), errors: syntax.errors.clone() };
    let mut ranges = syntax.ranges.clone();
    match syntax.kind {
        SyntaxKind::Shader => lone_shader(syntax, &mut reading, &mut ranges),
        SyntaxKind::Function(what) => function(what, &syntax.declared, &mut reading),
        _ => {}
    }
    let map = SourceMap::new(syntax.file.name.clone(), syntax.file.text.clone(), ranges);
    Source { is_unsafe: syntax.is_unsafe, ..Source::of_reading(&syntax.name, reading, map) }
}

/// `:use` leaves the shader's options, and `unsafe` joins them.
fn lone_shader(syntax: &Syntax, reading: &mut Reading, ranges: &mut [Range<usize>]) {
    let Some(shader) = reading.forms.last_mut() else { return };
    let mut parts = shader.list().unwrap_or_default().to_vec();
    let [_, name, rest @ ..] = &mut parts[..] else { return };
    ranges[shader.span.index as usize] = syntax.range(name);
    let mut uses = vec![name.with_kind(FormKind::Keyword("USE".into()))];
    if let Some(Form { kind: FormKind::List(list), .. }) = rest.first_mut() {
        let mut options = list.to_vec();
        while let Some(index) = options.iter().position(|it| it.keyword() == Some("USE")) {
            let keyword = options.remove(index);
            match (index < options.len()).then(|| options.remove(index)).map(|it| it.kind) {
                Some(FormKind::List(paths)) => uses.extend(paths.iter().cloned()),
                _ => reading.errors.push(Diagnostic::new(ErrorKind::Syntax, keyword.span, USE)),
            }
        }
        if let Some(word) = syntax.header.iter().find(|it| syntax.text_of(it.span) == "unsafe") {
            options.extend(
                [FormKind::Keyword("UNSAFE".into()), symbol("T")].map(|it| word.with_kind(it)),
            );
        }
        *list = options.into();
    }
    let uses = name.with_kind(FormKind::List(uses.into()));
    shader.kind = FormKind::List(parts.into());
    reading.forms.insert(0, uses);
}

/// The least shader that calls a user's function as the algorithms do.
fn function(what: &str, declared: &[Form], reading: &mut Reading) {
    let clauses = std::mem::take(&mut reading.forms);
    let Some(name) = declared.first() else { return };
    let mut rest = &clauses[..];
    let [uses, element, result, uniforms, constants, identity, lambda] =
        ["USE", "ELEMENT", "RESULT", "&UNIFORM", "&CONSTANT", "IDENTITY", "LAMBDA"].map(|wanted| {
            let head = rest.first()?.list()?.first()?;
            (head.keyword().or(head.name()) == Some(wanted)).then(|| rest.split_off_first())?
        });
    if !rest.is_empty()
        || element.is_none()
        || lambda.is_none()
        || identity.is_some() != (what == "operator")
        || (result.is_some() && what != "epilogue")
    {
        let span = rest.first().unwrap_or(name).span;
        return reading.errors.push(Diagnostic::new(ErrorKind::Syntax, span, CLAUSES));
    }
    let body = match what {
        "operator" => {
            "(setf (aref kernel-output kernel-index)
                   (funcall (%supplied \"an operator\" 2 <element> <lambda>)
                            (aref kernel-input kernel-index)
                            (funcall (%supplied \"the identity\" 0 <element> (lambda () <identity>)))))"
        }
        "predicate" => {
            "(when (funcall (%supplied \"a predicate\" 1 :bool <lambda>) (aref kernel-input kernel-index))
               (setf (aref kernel-bins kernel-index) 1))"
        }
        "epilogue" => {
            "(flet ((kernel-wide (number)
                      (typecase number ((or :half :bfloat16 :float) (float number)) (otherwise (int number)))))
               (let ((kernel-result (kernel-wide (coerce kernel-index <result>))))
                 (when (plusp (funcall (%supplied \"an epilogue\" 3 (type-of kernel-result) <lambda>)
                                       (kernel-wide (aref kernel-input 0)) kernel-index kernel-index))
                   (setf (aref kernel-bins kernel-index) 1))))"
        }
        _ => {
            "(setf (aref kernel-bins kernel-index)
                   (funcall (%supplied \"a bin function\" 1 :uint <lambda>) (aref kernel-input kernel-index)))"
        }
    };
    let template = format!(
        "(:use <use>)
         (define-shader kernel (:compute :%stands-for (\"{what}\" <declared>))
             (&uniform (kernel-input (:array <element>) :storage :read)
                       (kernel-output (:array <element>) :storage :read-write)
                       (kernel-bins (:array :uint) :storage :read-write)
                       <uniform> &constant <constant>)
           (let ((kernel-index (x (global-invocation-id)))) {body}))"
    );
    let after_head = |clause: Option<&Form>| {
        clause.and_then(Form::list).map_or(Vec::new(), |it| it[1..].to_vec())
    };
    let filling = |name: &str| match name {
        "<USE>" => Some(after_head(uses)),
        "<ELEMENT>" => Some(after_head(element)),
        "<RESULT>" => Some(after_head(result.or(element))),
        "<UNIFORM>" => Some(after_head(uniforms)),
        "<CONSTANT>" => Some(after_head(constants)),
        "<IDENTITY>" => Some(after_head(identity)),
        "<LAMBDA>" => Some(Vec::from_iter(lambda.cloned())),
        "<DECLARED>" => Some(declared.to_vec()),
        _ => None,
    };
    let template = read_text(&template, LibraryId::ROOT, &mut |_| name.span.index);
    reading.forms = filled(&template.expect("the template is Lisp"), &filling);
}

fn filled(template: &[Form], filling: &dyn Fn(&str) -> Option<Vec<Form>>) -> Vec<Form> {
    let fill = |form: &Form| match &form.kind {
        FormKind::List(parts) => {
            vec![form.with_kind(FormKind::List(filled(parts, filling).into()))]
        }
        _ => form.name().and_then(filling).unwrap_or_else(|| vec![form.clone()]),
    };
    template.iter().flat_map(fill).collect()
}
