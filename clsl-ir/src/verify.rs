//! Checks the rules that every pass may count on, and must keep.

use crate::code::*;
use crate::interface::{Access, Stage};
use crate::program::Program;

/// Says what is wrong with `function`, which is `program`'s, if anything is.
pub fn verify(function: &Function, program: &Program) -> Result<(), String> {
    let is_visible =
        function.values.iter().map(|value| value.meaning != Meaning::Computed).collect();
    let mut verifier = Verifier {
        function,
        program,
        is_visible,
        is_defined: vec![false; function.values.len()],
        enclosing: Vec::new(),
    };
    verifier.declarations()?;
    verifier.sequence(&function.body)
}

type Verdict = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

struct Verifier<'a> {
    function: &'a Function,
    program: &'a Program,
    /// For each value, whether it can be used here.
    is_visible: Vec<bool>,
    is_defined: Vec<bool>,
    enclosing: Vec<Label>,
}

impl Verifier<'_> {
    fn declarations(&self) -> Verdict {
        let function = self.function;
        for (index, value) in function.values.iter().enumerate() {
            if let Meaning::Specialized(op, operands) = &value.meaning {
                let is_earlier =
                    |id: &Id| (id.0 as usize) < index && self.is_visible[id.0 as usize];
                require(op.effect() == Effect::Pure && operands.iter().all(is_earlier), || {
                    format!("the specialized `{op}` is not made of earlier constants")
                })?;
                self.types(*op, operands, Some(value.ty), None)?;
            }
        }
        let lengths = function.variables.iter().filter_map(|variable| variable.length);
        for id in lengths.chain(function.workgroup_size).chain(function.unrolled_turns) {
            require(self.is_visible[id.0 as usize] && function.ty(id) == Ty::WORD, || {
                "a size is not a constant word".into()
            })?;
        }
        Ok(())
    }

    fn sequence(&mut self, nodes: &[Node]) -> Verdict {
        nodes.iter().try_for_each(|node| self.node(node))?;
        for node in nodes {
            if let Node::Do(Instruction { result: Some(id), .. }) = node {
                self.is_visible[id.0 as usize] = false;
            }
        }
        Ok(())
    }

    fn node(&mut self, node: &Node) -> Verdict {
        match node {
            Node::Do(instruction) => self
                .instruction(instruction)
                .map_err(|fault| format!("`{}` {fault}", instruction.op)),
            Node::If { test, then, otherwise } => {
                require(self.is_visible[test.0 as usize], || "a test is out of scope".into())?;
                require(self.function.ty(*test) == Ty::BOOL, || "a test is not a bool".into())?;
                self.sequence(then)?;
                self.sequence(otherwise)
            }
            Node::Block { label, body } | Node::Loop { label, body, .. } => {
                let is_new = label.0 < self.function.labels && !self.enclosing.contains(label);
                require(is_new, || "a label is unknown, or inside itself".into())?;
                self.enclosing.push(*label);
                self.sequence(body)?;
                self.enclosing.pop();
                Ok(())
            }
            Node::Exit(label) => {
                require(self.enclosing.contains(label), || "an exit is outside its label".into())
            }
            Node::Return => Ok(()),
        }
    }

    fn instruction(&mut self, instruction: &Instruction) -> Verdict {
        let Instruction { op, result, target, operands, site, .. } = instruction;
        let mut sees_all = true;
        instruction.each_input(&mut |id| sees_all &= self.is_visible[id.0 as usize]);
        require(sees_all, || "uses a value that is out of scope".into())?;
        let pointee = target.map(|pointer| self.pointer(*op, pointer)).transpose()?;
        require(target.is_some() == takes_target(*op), || {
            "has a target wrongly, or lacks one".into()
        })?;
        self.types(*op, operands, result.map(|id| self.function.ty(id)), pointee)?;
        require(self.program.stage == Stage::Compute || !matches!(op, Op::Barrier(_)), || {
            "is outside a compute shader".into()
        })?;
        let sites = self.program.sites.len();
        require(site.is_none_or(|site| (site as usize) < sites), || "has an unknown site".into())?;
        if let Some(id) = result {
            let is_computed = self.function.value(*id).meaning == Meaning::Computed;
            let was_defined = std::mem::replace(&mut self.is_defined[id.0 as usize], true);
            require(is_computed && !was_defined, || "gives a value that is already given".into())?;
            self.is_visible[id.0 as usize] = true;
        }
        Ok(())
    }

    /// Gives the type of what `pointer` points to.
    fn pointer(&self, op: Op, pointer: Pointer) -> Result<Ty, String> {
        let variable = self.function.variable(pointer.variable);
        let is_array = variable.length.is_some()
            || (matches!(variable.storage, Storage::Buffer(_)) && op != Op::BoundLength);
        require(pointer.element.is_some() == is_array, || "indexes its variable wrongly".into())?;
        require(pointer.component.is_none() || variable.element.width > 1, || {
            "takes a component of a scalar".into()
        })?;
        let mut indices = pointer.element.iter().chain(&pointer.component);
        require(indices.all(|id| self.function.ty(*id) == Ty::WORD), || {
            "has an index that is not a word".into()
        })?;
        let count = variable.length.and_then(|length| self.function.constant(length));
        let is_full = count == Some(variable.contents.len() as u64);
        require(variable.storage != Storage::Table || is_full, || {
            "is on a table whose contents are not of its length".into()
        })?;
        let is_image = matches!(variable.storage, Storage::Image(_));
        require(is_image == is_on_images(op), || "is on the wrong kind of variable".into())?;
        let is_writable = match variable.storage {
            Storage::Buffer(number) | Storage::Image(number) => {
                self.program.binding(number).is_none_or(|binding| binding.access != Access::Read)
            }
            Storage::Local
            | Storage::Shared
            | Storage::Output(_)
            | Storage::Position
            | Storage::PointSize => true,
            Storage::Table
            | Storage::Uniforms
            | Storage::UniformBlock
            | Storage::PushedBlock
            | Storage::Input(_) => false,
        };
        require(is_writable || !op.writes_target(), || "writes what is only read".into())?;
        let is_common = matches!(variable.storage, Storage::Buffer(_) | Storage::Shared);
        require(is_common || op.atomic_order().is_none(), || "is on private memory".into())?;
        Ok(variable.pointee(pointer))
    }

    fn types(&self, op: Op, operands: &[Id], result: Option<Ty>, pointee: Option<Ty>) -> Verdict {
        let (row, types) =
            (op.row(), Vec::from_iter(operands.iter().map(|id| self.function.ty(*id))));
        let fits = |slot: Slot, ty: Ty| match slot {
            Slot::Nothing | Slot::Parts => false,
            Slot::Bool => ty == Ty::BOOL,
            Slot::Word => ty == Ty::WORD,
            Slot::Single => ty == Ty { kind: Kind::Float, ..Ty::WORD },
            Slot::Int => ty.width == 1 && ty.kind == Kind::Int,
            Slot::Bits => ty.width == 1 && matches!(ty.kind, Kind::Int | Kind::Bool),
            Slot::Float => ty.width == 1 && ty.kind == Kind::Float,
            Slot::Scalar => ty.width == 1,
            Slot::Any => true,
            Slot::Tile => ty == Ty::TILE,
            Slot::Fragment => ty.is_fragment(),
            Slot::First => types.first() == Some(&ty),
            Slot::Second => types.get(1) == Some(&ty),
            Slot::Pointee => pointee == Some(ty),
        };
        let takes = match (row.operands, result) {
            ([Slot::Parts], Some(ty)) => types == vec![ty.with_width(1); ty.width.into()],
            (slots, _) => {
                slots.len() == types.len()
                    && slots.iter().zip(&types).all(|(slot, ty)| fits(*slot, *ty))
            }
        };
        let listed = || Vec::from_iter(types.iter().map(Ty::to_string)).join(", ");
        require(takes, || format!("cannot take ({})", listed()))?;
        let Some(ty) = result else {
            return require(row.result == Slot::Nothing, || "gives no value".into());
        };
        let agrees = match op {
            Op::Bitcast => ty.kind != Kind::Bool && ty.bytes() == types[0].bytes(),
            Op::Extract(index) => index < types[0].width.into() && ty == types[0].with_width(1),
            Op::UResize | Op::SResize | Op::FResize => ty != types[0],
            Op::Atomic(by, _) | Op::Reduce(by) | Op::InclusiveScan(by) | Op::ExclusiveScan(by) => {
                by.is_float() == (ty.kind == Kind::Float)
            }
            _ => true,
        };
        require(agrees && fits(row.result, ty), || format!("cannot give {ty} of ({})", listed()))
    }
}

fn is_on_images(op: Op) -> bool {
    matches!(op, Op::ImageSize | Op::ImageLoad | Op::ImageStore | Op::Sample | Op::SampleLevel)
}

fn takes_target(op: Op) -> bool {
    matches!(op, Op::Load | Op::Store | Op::BoundLength | Op::UniformLoad)
        || matches!(op, Op::TileLoad(_) | Op::TileStore | Op::TileYield(_))
        || matches!(
            op,
            Op::FragmentLoad(_) | Op::FragmentStore(_) | Op::FragmentGet | Op::FragmentSet
        )
        || op.atomic_order().is_some()
        || is_on_images(op)
}
