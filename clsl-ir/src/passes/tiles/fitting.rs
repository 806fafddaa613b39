//! Chooses how the tiles of one pipeline are laid out.

use super::Fit;
use super::survey::Survey;
use super::window::longest_run;
use crate::build::Edit;
use crate::code::{Function, Op, Storage};
use crate::interface::hidden::BINDING_ALIGNMENT;
use crate::interface::{AxisLength, Contiguity, MatrixUnit, Resource};
use crate::passes::{self, Optimizations, Pass, Target};
use crate::program::{Module, Program};

/// The most elements along one axis of a tile.
pub const MOST_TILE_LENGTH: u64 = 1 << 16;
/// The most in all of it.
pub const MOST_TILE_ELEMENTS: u64 = 1 << 20;

/// What a device has for tiles, besides its [`Target`].
#[derive(Clone, Copy, Debug)]
pub struct TileRoom {
    /// Its shared memory, less the shader's own variables.
    pub shared_bytes: u64,
    /// Whether it is a GPU, which has registers for many elements.
    pub is_gpu: bool,
    /// Whether its compiler can take long straight code between barriers.
    pub unrolls: bool,
}

/// `program` with its tiles laid out for one pipeline, unless its own function is to run. `contiguities`
/// are of its shaped buffers. An error is a clause that can follow the shader's name and a colon.
pub fn fitted(
    program: &Program,
    constants: &[(u32, u64)],
    contiguities: &[Contiguity],
    (target, room): (&Target, TileRoom),
) -> Result<Option<Program>, String> {
    let Some(tiled) = &program.tiled else { return Ok(None) };
    let (mut function, mut fit) = specialized(program, tiled, constants, contiguities);
    super::transposes::fold(&mut function);
    let survey = Survey::of(&mut function, &fit);
    check_shapes(&function, &survey)?;
    if !target.optimizations.contains(Optimizations::FIT_TILES) {
        return Ok(None);
    }
    fit.words = (room.shared_bytes / 16 * 4).min(MOST_TILE_ELEMENTS) as u32;
    // lavapipe compiles each access to memory slowly.
    (fit.most_unrolled, fit.most_multiplied) = match room {
        TileRoom { is_gpu: true, .. } => (256, 4096),
        TileRoom { unrolls: true, .. } => (32, 0),
        _ => (0, 0),
    };
    let suits = |unit: &MatrixUnit| suits(*unit, &function, &survey, program);
    let units = target.matrix_units.iter().copied().find(suits).map(Some).into_iter().chain([None]);
    // The first that fits, or else the leanest, whose size the device then refuses.
    let mut attempt = (function.clone(), None);
    for (unit, stages) in units.flat_map(|unit| [2, 1, 0].map(|stages| (unit, stages))) {
        attempt = (function.clone(), unit);
        let words = super::run(&mut attempt.0, &Fit { unit, stages, ..fit.clone() });
        if words.is_some_and(|words| words <= fit.words.into()) {
            break;
        }
    }
    let (function, matrix_unit) = (Some(attempt.0), attempt.1);
    // It keeps what it needs of a device, and has no module until one is written for it.
    let module = Module { features: program.module.features, ..Module::default() };
    Ok(Some(Program { function, tiled: None, matrix_unit, module, ..program.clone() }))
}

/// The function with all that the pipeline knows put in, and a fit that has the rest.
fn specialized(
    program: &Program,
    tiled: &Function,
    constants: &[(u32, u64)],
    contiguities: &[Contiguity],
) -> (Function, Fit) {
    let (mut fit, mut ones) = (Fit::ANYWHERE, Vec::new());
    // Every stride is read, since what is known is known of those words.
    let mut constants = constants[..program.constants.len()].to_vec();
    for (shape, contiguity) in program.shapes.iter().zip(contiguities) {
        constants.push((constants.len() as u32, 1));
        let Some(axis) = contiguity.axis else { continue };
        ones.push(u64::from(shape.first_stride_word) + axis as u64);
        if let (true, Some(Resource::Buffer { element_size, .. })) =
            (contiguity.is_aligned, program.binding(shape.binding).map(|it| it.resource))
        {
            let zeros = BINDING_ALIGNMENT.ilog2().saturating_sub(element_size.trailing_zeros());
            let strides = (shape.first_stride_word..).take(shape.axes.len());
            let length = match shape.axes[axis] {
                AxisLength::Given { word, .. } => Some(word),
                AxisLength::Fixed(_) => None,
            };
            fit.multiples.extend(strides.chain(length).map(|word| (word, zeros)));
            fit.aligned.push(shape.binding);
        }
    }
    let mut function = passes::run(&[Pass::Specialize(constants)], tiled.clone(), program);
    function.edit(&mut |b, it| {
        let uniform = it.target.filter(|it| b.variable(it.variable).storage == Storage::Uniforms);
        match uniform.and_then(|pointer| b.known(pointer.element?)) {
            Some(word) if it.op == Op::Load && ones.contains(&word) => Edit::Replace(b.uint(1).id),
            _ => Edit::Keep,
        }
    });
    (passes::run(&[Pass::Fold, Pass::ShortenExits, Pass::Prune], function, program), fit)
}

fn check_shapes(function: &Function, survey: &Survey) -> Result<(), String> {
    survey.tiles.values().try_for_each(|ty| {
        let [rows, columns] = ty.shape.map(|id| function.constant(id).unwrap_or(0));
        if (1..=MOST_TILE_ELEMENTS).contains(&(rows * columns)) && rows.max(columns) <= MOST_TILE_LENGTH {
            return Ok(());
        }
        Err(format!(
            "a tile is {rows} x {columns}, and must have from 1 to {MOST_TILE_ELEMENTS} elements, with at most \
             {MOST_TILE_LENGTH} along an axis"
        ))
    })
}

/// Whether `unit` can make all the products, and its fragments can hold all the tiles.
fn suits(unit: MatrixUnit, function: &Function, survey: &Survey, program: &Program) -> bool {
    let divides =
        |step: u32, id| function.constant(id).is_some_and(|it| it.is_multiple_of(step.into()));
    let is_factor = |factors: &[_; 2]| {
        factors.iter().enumerate().all(|(side, id)| {
            let ty = survey.tiles[id];
            ty.scalar == unit.factor
                && ty.shape.iter().all(|length| divides(longest_run(unit.factor), *length))
                && divides(unit.shape[side], ty.shape[side])
                && divides(unit.depth, ty.shape[1 - side])
        })
    };
    let is_held = |shape: [_; 2]| {
        (0..2).all(|axis| {
            function.constant(shape[axis]) == Some(1) || divides(unit.shape[axis], shape[axis])
        })
    };
    // The memory model that fragments need has another way to order images, which is not written.
    let orders_images =
        program.bindings.iter().any(|it| it.is_coherent && !it.resource.is_buffer());
    !survey.products.is_empty()
        && survey.products.iter().all(is_factor)
        && survey.held().all(|ty| is_held(ty.shape))
        && divides(unit.lanes, function.workgroup_size[0])
        && !orders_images
}
