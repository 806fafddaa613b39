//! The shader that the option `:differentiate` asks for: its parameters, and its code.
//!
//! It has the forward shader's bindings at the same numbers, only to read. But an output that is
//! never read gives its place to its gradient, which has its length. The other gradients follow.

use super::code::{
    Cells, Maker, Node, Wanted, cells, each_instruction, export, prune, uses, whole, wide,
};
use super::prepare::{Region, Survey, prepare};
use super::reverse::{Reversal, is_rerun};
use super::study::{Activity, Ends, Homes, refuse_stale, stale_values};
use super::twins::Twins;
use crate::ErrorKind;
use crate::builtins::Effect;
use crate::check::Usage;
use crate::fault::Fault;
use crate::output::{DataType, Name, Parameter, ParameterKind, Shader};
use crate::signature::{BoundResource, ShaderVariable};
use crate::tree::{self, Body, OriginId, Root, Tree, TreeOp, ValueId, WHOLE_SHADER};
use crate::types::Type;
use clsl_ir::{Access, Precision, Purpose, Resource, Role, ShapedBinding};
use std::collections::{BTreeMap, BTreeSet};

/// What is known of a backward shader before its code is made.
pub struct Backward {
    /// For each of its bindings.
    pub roles: Vec<Role>,
    /// The buffer for the gradient of each parameter that is named.
    twins: BTreeMap<Root, Root>,
    outputs: BTreeSet<Root>,
    /// The bindings that it no longer has.
    replaced: BTreeSet<Root>,
    /// Its own, in place of the forward shader's.
    bindings: Vec<(usize, BoundResource)>,
    faults: Vec<Fault>,
}

impl Backward {
    /// Makes `shader`, whose tree this is, into the description of its backward shader.
    pub fn describe(shader: &mut Shader, Tree { body, statements }: &mut Tree) -> Backward {
        let (written, read) =
            (Usage::of(body, statements).written, read_bindings(body, statements));
        let role = |of| Role { of, purpose: Purpose::Value { is_read: false, is_source: false } };
        let roles = (0..body.signature.bindings.len() as u32).map(role).collect();
        let (twins, outputs, replaced, bindings, faults) = Default::default();
        let mut backward = Backward { roles, twins, outputs, replaced, bindings, faults };
        let mut gradients = Vec::new();
        for parameter in &mut shader.parameters {
            let Some(root) = root_named(body, &parameter.name.text) else { continue };
            let is_named = body
                .signature
                .differentiated
                .iter()
                .flatten()
                .any(|it| **it == parameter.name.text);
            let (is_written, is_read) = if let Root::Buffer(index) = root {
                (written[index as usize], read.contains(&index))
            } else {
                (false, true)
            };
            let gradient = is_named.then(|| {
                backward.add_gradient(body, parameter, root, is_written, is_written && !is_read)
            });
            match gradient {
                Some(gradient) if backward.replaced.contains(&root) => *parameter = gradient,
                gradient => {
                    gradients.extend(gradient);
                    backward.only_read(body, parameter, root, is_written && is_read);
                }
            }
        }
        shader.parameters.extend(gradients);
        backward.check_names(&shader.parameters);
        let forward = shader.name.text.to_lowercase();
        shader.doc = Some(format!(
            "The gradient of the shader `{forward}`, dispatched at the same size.\n\nIt takes the outputs' gradients, and adds to the inputs'."
        ));
        shader.name.text += "-BACKWARD";
        backward
    }

    fn only_read(
        &mut self,
        body: &Body,
        parameter: &mut Parameter,
        root: Root,
        is_overwritten: bool,
    ) {
        let Root::Buffer(index) = root else { return };
        if let ParameterKind::Buffer { access, .. }
        | ParameterKind::Shaped { access, .. }
        | ParameterKind::Image { access, .. } = &mut parameter.kind
        {
            *access = Access::Read;
        }
        if is_overwritten {
            parameter.name.text += "-BEFORE";
        }
        let BoundResource { variable, resource, .. } = &body.signature.bindings[index as usize];
        let variable =
            ShaderVariable { name: parameter.name.text.as_str().into(), ty: variable.ty.clone() };
        self.bindings.push((
            index as usize,
            BoundResource { variable, resource: *resource, access: Access::Read },
        ));
    }

    /// Gives its parameter. It takes the forward binding's own number if it `replaces` that.
    fn add_gradient(
        &mut self,
        body: &mut Body,
        of: &Parameter,
        root: Root,
        is_output: bool,
        replaces: bool,
    ) -> Parameter {
        let name = Name { text: format!("{}-GRADIENT", of.name.text), span: of.name.span };
        let own = body.root(root).1.clone();
        let ty = own.with_scalar(|var| wide(body.types.scalar(var)).into());
        let ((axes, element), precision) = (ty.axes(), precision(body, &own));
        let length = (!ty.is_unsized()).then(|| (ty.size() / element.size()) as u32);
        let resource = Resource::Buffer { element_size: element.size() as u32, length, rate: None };
        let variable = ShaderVariable { name: name.text.as_str().into(), ty };
        let gradient = BoundResource { variable, resource, access: Access::ReadWrite };
        let signature = &mut body.signature;
        let (role, index) = match root {
            Root::Buffer(of) => {
                let role = Role { of, purpose: Purpose::Gradient { precision, is_output } };
                (role, if replaces { of as usize } else { self.roles.len() })
            }
            _ => {
                let offset = signature
                    .uniforms
                    .iter()
                    .find(|it| *it.0.name == of.name.text)
                    .map_or(0, |it| it.1);
                (
                    Role { of: offset, purpose: Purpose::UniformGradient { precision } },
                    self.roles.len(),
                )
            }
        };
        if replaces {
            self.roles[index] = role;
            self.replaced.insert(root);
            self.bindings.push((index, gradient));
        } else {
            self.roles.push(role);
            signature.bindings.push(gradient);
            if let Some(shape) =
                matches!(root, Root::Buffer(_)).then(|| signature.shape_of(role.of)).flatten()
            {
                let (axes, first_stride_word) =
                    (signature.shapes[shape].axes.clone(), signature.uniform_bytes / 4);
                signature.uniform_bytes += 4 * axes.len() as u32;
                signature.shapes.push(ShapedBinding {
                    binding: index as u32 + 1,
                    axes,
                    first_stride_word,
                });
            }
        }
        self.twins.insert(root, Root::Buffer(index as u32));
        self.outputs.extend(Some(root).filter(|_| is_output));
        let access = Access::ReadWrite;
        let kind = match &of.kind {
            ParameterKind::Shaped { element, axes, .. } => {
                ParameterKind::Shaped { element: widened(element, 0), axes: *axes, access }
            }
            ParameterKind::Buffer { element, .. } => {
                ParameterKind::Buffer { element: widened(element, 0), access }
            }
            ParameterKind::Plain { ty, .. } => {
                ParameterKind::Buffer { element: widened(ty, axes.len()), access }
            }
            _ => ParameterKind::Unknown,
        };
        Parameter { name, kind }
    }

    fn check_names(&mut self, parameters: &[Parameter]) {
        let mut seen = BTreeSet::new();
        let mut messages = Vec::from_iter(parameters.iter().filter(|it| !seen.insert(&it.name.text)).map(|it| {
            format!("its backward shader needs the name {} for a parameter of its own. Rename yours.", it.name.text)
        }));
        if self.outputs.is_empty() {
            messages.push(":DIFFERENTIATE names no buffer that the shader writes, so there is nothing to take the gradient of. Name its outputs as well as its inputs.".into());
        }
        self.faults.extend(
            messages
                .into_iter()
                .map(|message| Fault::new(ErrorKind::Gradient, OriginId(0), message)),
        );
    }

    /// Makes `tree` the backward shader's, or gives what stands in the way.
    pub fn reverse(&mut self, tree: &mut Tree) -> Vec<Fault> {
        let survey = Survey::of(&tree.body, &tree.statements);
        let mut m = Maker::new(&mut tree.body, &tree.statements);
        m.faults = std::mem::take(&mut self.faults);
        super::request::expand_all(&mut m, &mut tree.statements, &survey, &mut vec![WHOLE_SHADER]);
        if m.faults.is_empty() {
            let code = self.code(&mut m, &tree.statements, &survey);
            tree.statements = export(&mut m, code);
        }
        let Maker { faults, own_barriers, .. } = m;
        for (index, binding) in std::mem::take(&mut self.bindings) {
            tree.body.signature.bindings[index] = binding;
        }
        super::finish(tree, faults, &own_barriers)
    }

    fn code(
        &mut self,
        m: &mut Maker,
        statements: &[tree::Statement],
        survey: &Survey,
    ) -> Vec<Node> {
        let hoisted =
            Vec::from_iter(self.twins.keys().copied().filter(|root| !self.outputs.contains(root)));
        let nodes = prepare(
            m,
            statements,
            Region { survey, passes: &[WHOLE_SHADER], is_outer: &|_| false, hoisted: &hoisted },
        );
        let mut stale = stale_values(m, &nodes, &|root| is_rerun(root, true));
        let all = |roots: &mut dyn Iterator<Item = &Root>| {
            Cells::from_iter(roots.flat_map(|root| cells(m.body, &whole(m.body, *root))))
        };
        let (inputs, outputs) = (all(&mut self.twins.keys()), all(&mut self.outputs.iter()));
        let is_followed = |root| matches!(root, Root::Shared(_)) || self.twins.contains_key(&root);
        let activity = Activity::of(
            m,
            &nodes,
            &Ends { inputs, outputs, is_followed: &is_followed, is_whole: true },
            &stale,
        );
        if !m.faults.is_empty() {
            return Vec::new();
        }
        let twins = Twins::new(m, &activity.cells, self.twins.clone());
        let homes = Homes::of(m, &nodes, &|_| false);
        let mut reversal = Reversal::new(m, &nodes, (&activity, &twins), homes, true);
        let (mut code, all_barriers) =
            (reversal.all(&nodes, Vec::new(), Cells::new()), reversal.has_fences);
        prune(m.body, &mut code, Cells::new(), Wanted { is_output: &|_| false, all_barriers });
        each_instruction(&nodes, &mut |instruction| {
            if instruction.op.read().is_some_and(|place| self.replaced.contains(&place.root)) {
                stale.extend(instruction.results.iter().map(|it| (*it, instruction.origin)));
            }
        });
        refuse_stale(m, &code, &stale);
        let mut read = BTreeSet::new();
        each_instruction(&code, &mut |instruction| read.extend(reads(m.body, &instruction.op)));
        for Role { of, purpose } in &mut self.roles {
            if let Purpose::Value { is_read, is_source } = purpose {
                (*is_read, *is_source) =
                    (read.contains(of), activity.sources.contains(&Root::Buffer(*of)));
            }
        }
        code
    }
}

fn root_named(body: &Body, name: &str) -> Option<Root> {
    let signature = &body.signature;
    let buffer = signature
        .bindings
        .iter()
        .position(|it| *it.variable.name == *name)
        .map(|it| Root::Buffer(it as u32));
    buffer.or_else(|| {
        Some(Root::Uniform(signature.uniforms.iter().position(|it| *it.0.name == *name)? as u32))
    })
}

/// The binding whose contents `op` loads.
fn reads(body: &Body, op: &TreeOp) -> Option<u32> {
    match (op, op.read().map(|place| place.root)) {
        (TreeOp::Primitive { row, operands, .. }, _)
            if row.behaviour.effect != Effect::WritesImage && row.name != "IMAGE-SIZE" =>
        {
            if let Type::Image(binding) = body.values[operands.first()?.0 as usize] {
                Some(binding)
            } else {
                None
            }
        }
        (TreeOp::Atomic { .. }, _) => None,
        (_, Some(Root::Buffer(binding))) => Some(binding),
        _ => None,
    }
}

/// Those that the shader reads, other than by an `incf` or a `decf` whose value is not used.
fn read_bindings(body: &Body, statements: &[tree::Statement]) -> BTreeSet<u32> {
    let mut users = BTreeMap::<ValueId, Vec<&tree::TreeInstruction>>::new();
    tree::each_instruction(statements, &mut |instruction| {
        uses(body, &instruction.op)
            .into_iter()
            .for_each(|it| users.entry(it).or_default().push(instruction))
    });
    let sole_user = |it: &tree::TreeInstruction| match users.get(it.results.first()?)?[..] {
        [user] => Some(user),
        _ => None,
    };
    let mut read = BTreeSet::new();
    tree::each_instruction(statements, &mut |instruction| {
        let sum = sole_user(instruction).filter(
            |it| matches!(it.op, TreeOp::Primitive { row, .. } if matches!(row.name, "+" | "-")),
        );
        let only_adds = matches!(instruction.op, TreeOp::Load { for_update: true, .. })
            && sum.and_then(sole_user).is_some_and(|it| it.op.written().is_some());
        read.extend(reads(body, &instruction.op).filter(|_| !only_adds));
    });
    read
}

fn precision(body: &Body, ty: &Type) -> Precision {
    let scalars = ty.leaves().into_iter().map(|leaf| body.types.scalar(leaf.scalar));
    match Vec::from_iter(BTreeSet::from_iter(
        scalars.filter(|it| it.is_float()).map(|it| it.size()),
    ))[..]
    {
        [2] => Precision::Narrow,
        [4] => Precision::Single,
        [8] => Precision::Double,
        _ => Precision::Mixed,
    }
}

/// The type of a gradient of `ty`, less so many outer `axes`.
fn widened(ty: &DataType, axes: usize) -> DataType {
    match ty {
        DataType::Scalar(scalar) => DataType::Scalar(wide(*scalar)),
        DataType::Array(element, _) if axes > 0 => widened(element, axes - 1),
        DataType::Array(element, length) => DataType::Array(Box::new(widened(element, 0)), *length),
        other => other.clone(),
    }
}
