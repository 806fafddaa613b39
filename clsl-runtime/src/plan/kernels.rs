//! Checks a program against the device's limits, chooses its passes, and keeps what is built.

use crate::backends::contract::{Backend, Handle, KernelSource};
use crate::common::cache::digest;
use crate::common::{AXES, DeviceInfo, Error, Limits, Result, check_limit, lock};
use clsl_ir::analysis::{Constants, Sizes, sizes};
use clsl_ir::passes::{self, Coarsening, Pipeline, Target, TileRoom};
use clsl_ir::{Assumptions, Contiguity, Program, Resource, Stage, hidden};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

/// The most sets of constants, over all programs, that are kept though nothing is using them.
const MOST_KEPT: usize = 1024;

/// What a device does to programs, and those that it has met.
pub(crate) struct Kernels {
    target: Mutex<Target>,
    /// By their addresses.
    programs: Mutex<HashMap<usize, Known>>,
    /// Counts the uses of all programs.
    uses: AtomicU64,
}

struct Known {
    /// Keeps the address from being used again, and says when a program made at run time is gone.
    program: Weak<Program>,
    by_constants: HashMap<Vec<u64>, Arc<Specialized>>,
    digest: OnceLock<u128>,
}

/// A program with values for its constants, which fits the device.
pub(crate) struct Specialized {
    target: Target,
    /// The program that runs in its place, whose tiles are laid out for these constants.
    fitted: Option<Program>,
    pub workgroup_size: [u32; 3],
    /// What its proof assumes, if it has one.
    pub assumptions: Option<Assumptions>,
    /// For a backward shader: the same with fewer atomics, and the dispatches for which that is right.
    pub plain: Option<(Arc<Program>, Assumptions)>,
    constants: Vec<(u32, u64)>,
    /// One for each [`Mode`].
    kernels: [[OnceLock<Handle>; 32]; 2],
    /// Decided at the first dispatch that is large enough to gain.
    coarsening: [OnceLock<Option<Coarsening>>; 2],
    building: Mutex<()>,
    last_use: AtomicU64,
}

/// What tells one shader's pipelines apart: the hidden constants, whether it is coarsened,
/// whether a tape can hold it, and whether it is the one with plain adds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mode {
    pub offsets: bool,
    pub split: bool,
    pub exact: bool,
    pub coarsening: Option<Coarsening>,
    pub is_for_tape: bool,
    pub is_plain: bool,
}

impl Mode {
    pub fn index(self) -> usize {
        let Mode { offsets, split, exact, coarsening, is_for_tape, is_plain } = self;
        let switches = [is_plain, offsets, split, exact, coarsening.is_some(), is_for_tape];
        switches.iter().fold(0, |index, &on| 2 * index + usize::from(on))
    }
}

impl Kernels {
    pub fn new(target: Target) -> Kernels {
        Kernels { target: target.into(), programs: Mutex::default(), uses: 0.into() }
    }

    /// Changes the target, forgets what was built for the old one, and gives that.
    pub fn retarget(&self, change: impl FnOnce(&mut Target)) -> Target {
        let mut target = self.target();
        change(&mut target);
        lock(&self.programs).clear();
        std::mem::replace(&mut lock(&self.target), target)
    }

    fn target(&self) -> Target {
        lock(&self.target).clone()
    }

    pub fn supports(
        &self,
        backend: &dyn Backend,
        info: &DeviceInfo,
        program: &Arc<Program>,
    ) -> bool {
        if program.constants.is_empty() {
            self.specialize(backend, info, program, &[]).is_ok()
        } else {
            check_features(backend, info, &self.target(), program).is_ok()
                && check_bindings(&info.limits, program).is_ok()
        }
    }

    pub fn specialize(
        &self,
        backend: &dyn Backend,
        info: &DeviceInfo,
        program: &Arc<Program>,
        constants: &[u64],
    ) -> Result<Arc<Specialized>> {
        let address = Arc::as_ptr(program).addr();
        let find = |known: &Known| known.by_constants.get(constants).cloned();
        if let Some(specialized) = lock(&self.programs).get(&address).and_then(find) {
            specialized.last_use.store(self.uses.fetch_add(1, Relaxed), Relaxed);
            return Ok(specialized);
        }
        let specialized =
            Arc::new(Specialized::new(backend, info, self.target(), program, constants)?);
        specialized.last_use.store(self.uses.fetch_add(1, Relaxed), Relaxed);
        let mut programs = lock(&self.programs);
        programs.retain(|_, known| known.program.strong_count() > 0);
        make_room(&mut programs);
        let (by_constants, digest) = Default::default();
        let new = || Known { program: Arc::downgrade(program), by_constants, digest };
        let known = programs.entry(address).or_insert_with(new);
        Ok(known.by_constants.entry(constants.to_vec()).or_insert(specialized).clone())
    }

    /// Stands for a program's code, in this run and in others.
    pub fn digest_of(&self, program: &Arc<Program>) -> u128 {
        let work_out = || digest(&(&program.name, &program.module.spirv));
        let programs = lock(&self.programs);
        let known = programs.get(&Arc::as_ptr(program).addr());
        known.map_or_else(work_out, |known| *known.digest.get_or_init(work_out))
    }
}

/// If too many are idle, forgets the quarter of those that has been so for longest.
fn make_room(programs: &mut HashMap<usize, Known>) {
    if programs.values().map(|known| known.by_constants.len()).sum::<usize>() < MOST_KEPT {
        return;
    }
    let idle_since =
        |it: &Arc<Specialized>| (Arc::strong_count(it) == 1).then(|| it.last_use.load(Relaxed));
    let all = programs.values().flat_map(|known| known.by_constants.values());
    let mut ages: Vec<u64> = all.filter_map(idle_since).collect();
    if ages.len() >= MOST_KEPT {
        let place = ages.len() - MOST_KEPT * 3 / 4;
        let oldest_kept = *ages.select_nth_unstable(place).1;
        for known in programs.values_mut() {
            known.by_constants.retain(|_, it| idle_since(it).is_none_or(|age| age >= oldest_kept));
        }
    }
}

impl Specialized {
    fn new(
        backend: &dyn Backend,
        info: &DeviceInfo,
        mut target: Target,
        program: &Program,
        values: &[u64],
    ) -> Result<Specialized> {
        check_features(backend, info, &target, program)?;
        check_bindings(&info.limits, program)?;
        let counted = if program.tiled.is_some() { program.shapes.len() } else { 0 };
        let (values, contiguities) = values.split_at(values.len().saturating_sub(counted));
        let constants: Vec<_> = (0..).zip(values.iter().copied()).collect();
        let refuse = |reason| Error::Constants { shader: program.name.clone(), reason };
        let sizes_of = |program: &Program, function| {
            let mut sizes =
                sizes(function, &Constants::new(function, &constants)).map_err(refuse)?;
            sizes.shared_bytes = backend.shared_bytes(program, &constants, sizes.shared_bytes);
            check_sizes(&info.limits, &program.name, &sizes).map(|()| sizes)
        };
        let mut fitted = None;
        if let Some(tiled) = &program.tiled {
            let own =
                sizes_of(&Program { function: Some(tiled.clone()), ..program.clone() }, tiled)?;
            let shared_bytes = u64::from(info.limits.max_shared_bytes) - own.shared_bytes;
            let room = TileRoom {
                shared_bytes,
                is_gpu: info.kind.is_gpu(),
                unrolls: !info.name.contains("SwiftShader"),
            };
            let contiguities =
                Vec::from_iter(contiguities.iter().copied().map(Contiguity::from_bits));
            fitted = passes::fitted(program, &constants, &contiguities, (&target, room))
                .map_err(refuse)?;
            // Tiles have their own wide accesses, and their workgroups are far too large to coarsen.
            target.appetite = None;
        }
        let (run, mut workgroup_size) = (fitted.as_ref().unwrap_or(program), [1; 3]);
        if let Some(function) = &run.function {
            workgroup_size = sizes_of(run, function)?.workgroup_size;
        }
        let assumptions = super::proof::assumptions(program, &constants)?;
        let plain = super::proof::with_plain_adds(program, &constants, &target);
        let (kernels, coarsening, building, last_use) = Default::default();
        Ok(Specialized {
            target,
            fitted,
            workgroup_size,
            assumptions,
            plain,
            constants,
            kernels,
            coarsening,
            building,
            last_use,
        })
    }

    /// The value of each specialization constant, by id.
    pub fn constants(&self, Mode { offsets, split, exact, .. }: Mode) -> Vec<(u32, u64)> {
        let hidden = [(hidden::OFFSETS, offsets), (hidden::SPLIT, split), (hidden::EXACT, exact)];
        self.constants.iter().copied().chain(hidden.map(|(id, on)| (id, on.into()))).collect()
    }

    /// How a dispatch of these counts of workgroups is coarsened, if it is.
    pub fn coarsening(
        &self,
        program: &Program,
        counts: [u32; 3],
        is_plain: bool,
    ) -> Option<Coarsening> {
        let appetite = self.target.appetite.filter(|it| it.wants(counts, self.workgroup_size))?;
        let program = self.running(program, is_plain);
        *self.coarsening[usize::from(is_plain)]
            .get_or_init(|| appetite.coarsening(program, &self.constants))
    }

    /// What runs for `program`.
    fn running<'a>(&'a self, program: &'a Program, is_plain: bool) -> &'a Program {
        let plain = self.plain.as_ref().filter(|_| is_plain).map(|it| &*it.0);
        plain.or(self.fitted.as_ref()).unwrap_or(program)
    }

    pub fn is_built(&self, mode: Mode) -> bool {
        self.kernels.as_flattened()[mode.index()].get().is_some()
    }

    /// The backend's kernel, which is built the first time.
    pub fn kernel(&self, backend: &dyn Backend, program: &Program, mode: Mode) -> Result<&Handle> {
        let cell = &self.kernels.as_flattened()[mode.index()];
        if let Some(kernel) = cell.get() {
            return Ok(kernel);
        }
        let _building = lock(&self.building);
        if let Some(kernel) = cell.get() {
            return Ok(kernel);
        }
        let program = self.running(program, mode.is_plain);
        let (constants, workgroup_size) = (&self.constants(mode), self.workgroup_size);
        let passes =
            &|| self.target.passes(program, Pipeline { constants, coarsening: mode.coarsening });
        let is_verified = self.target.is_verified;
        let kernel = backend.build(&KernelSource {
            program,
            target: &self.target,
            coarsening: mode.coarsening,
            passes,
            is_verified,
            constants,
            workgroup_size,
            is_for_tape: mode.is_for_tape,
        })?;
        Ok(cell.get_or_init(|| kernel))
    }
}

fn check_features(
    backend: &dyn Backend,
    info: &DeviceInfo,
    target: &Target,
    program: &Program,
) -> Result<()> {
    let missing = backend.missing(target, program);
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::MissingFeature { shader: program.name.clone(), device: info.name.clone(), missing })
}

fn check_bindings(limits: &Limits, program: &Program) -> Result<()> {
    let of = |what| move || format!("{what} of shader `{}`", program.name);
    let resources = program.bindings.iter().map(|binding| binding.resource);
    let buffers = resources.filter(|resource| matches!(resource, Resource::Buffer { .. })).count();
    let images = (program.bindings.len() - buffers) as u64;
    let hidden = [program.log_binding, program.failure_binding].iter().flatten().count();
    let buffers = (buffers + hidden) as u64;
    check_limit(buffers, limits.max_buffers, "max_buffers", || {
        let aside = if hidden == 0 { "" } else { ", with those that FORMAT and ASSERT take," };
        of("the number of buffers")() + aside
    })?;
    check_limit(images, limits.max_images, "max_images", of("the number of images"))?;
    let (colors, subject) =
        (program.stage == Stage::Fragment, of("the number of buffers and images"));
    let all = buffers + images + u64::from(colors);
    let block = u64::from(!program.push_constants);
    check_limit(all + block, limits.max_resources, "maxPerStageResources", subject)?;
    if colors {
        let textures = program
            .bindings
            .iter()
            .filter(|b| matches!(b.resource, Resource::Texture { .. }))
            .count();
        let (outputs, allowed) = (all - textures as u64, limits.max_fragment_outputs);
        check_limit(outputs, allowed, "maxFragmentCombinedOutputResources", subject)?;
    }
    let subject = || of("the size in bytes of the uniforms")() + ", with those that clsl adds,";
    check_limit(
        program.block_bytes().into(),
        limits.max_uniform_bytes,
        "max_uniform_bytes",
        subject,
    )
}

fn check_sizes(limits: &Limits, name: &str, sizes: &Sizes) -> Result<()> {
    let size @ [x, y, z] = sizes.workgroup_size;
    let invocations = size.iter().fold(1u64, |total, &axis| total.saturating_mul(axis.into()));
    check_limit(
        invocations,
        limits.max_workgroup_invocations,
        "max_workgroup_invocations",
        || format!("the number of invocations in the {x} x {y} x {z} workgroup of shader `{name}`"),
    )?;
    for ((side, allowed), axis) in size.into_iter().zip(limits.max_workgroup_size).zip(AXES) {
        check_limit(side.into(), allowed, "max_workgroup_size", || {
            format!("the workgroup size along {axis} of shader `{name}`")
        })?;
    }
    check_limit(sizes.shared_bytes, limits.max_shared_bytes, "max_shared_bytes", || {
        format!("the size in bytes of the shared variables of shader `{name}`")
    })?;
    check_limit(sizes.local_bytes, limits.max_local_bytes, "max_local_bytes", || {
        format!("the size in bytes of the local arrays of shader `{name}`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::host::{self, HostOptions};
    use clsl_ir::{Access, Binding, Format, Module};

    fn program(stage: Stage, resources: &[Resource]) -> Program {
        let binding = |&resource| Binding {
            name: "b".into(),
            resource,
            access: Access::Read,
            is_coherent: false,
        };
        let empty = Program::foreign("many", Module::default());
        let bindings = resources.iter().map(binding).collect();
        Program { stage, bindings, push_constants: stage == Stage::Compute, ..empty }
    }

    #[test]
    fn only_so_many_idle_pipelines_are_kept_and_those_are_the_latest() {
        let crate::backends::opening::Opened { backend, info } =
            host::open(HostOptions::new()).unwrap();
        let kernels = Kernels::new(backend.target(&info));
        let program = Arc::new(program(Stage::Compute, &[]));
        let get = |constant| kernels.specialize(&*backend, &info, &program, &[constant]).unwrap();
        let (held, often) = (get(0), Arc::downgrade(&get(1)));
        let mut others = Vec::new();
        for constant in 2..5 * MOST_KEPT as u64 {
            others.push(Arc::downgrade(&get(constant)));
            get(1);
        }
        let is_kept = Vec::from_iter(others.iter().map(|it| it.strong_count() != 0));
        let count = is_kept.iter().filter(|&&is_kept| is_kept).count();
        assert!(is_kept.is_sorted() && (MOST_KEPT / 2..=MOST_KEPT).contains(&count), "{count}");
        assert!(Arc::ptr_eq(&held, &get(0)) && often.strong_count() != 0);
    }

    #[test]
    fn bindings_are_limited_together_as_well_as_by_kind() {
        let limits = host::open(HostOptions::new()).unwrap().info.limits;
        let limits = Limits { max_resources: 5, max_fragment_outputs: 3, ..limits };
        let buffer = Resource::Buffer { element_size: 4, length: None, rate: None };
        let kind = clsl_ir::ImageKind::Flat;
        let (image, texture) = (
            Resource::Image { kind, format: Format::R32f },
            Resource::Texture { kind, compares: false },
        );
        let refusal = |stage, resources: &[Resource]| {
            check_bindings(&limits, &program(stage, resources)).err().map(|e| e.to_string())
        };
        assert_eq!(refusal(Stage::Compute, &[buffer, buffer, buffer, image, image]), None);
        assert_eq!(refusal(Stage::Fragment, &[buffer, image, texture]), None);
        for (stage, resources, limit) in [
            (Stage::Compute, &[buffer, buffer, buffer, image, image, image][..], "maxPerStage"),
            (Stage::Fragment, &[buffer, image, texture, texture], "maxPerStage"),
            (Stage::Fragment, &[buffer, buffer, image], "maxFragmentCombined"),
        ] {
            assert!(refusal(stage, resources).is_some_and(|text| text.contains(limit)), "{limit}");
        }
    }
}
