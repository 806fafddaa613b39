//! From a user's dispatch to a backend's launches.

use super::arguments::{Checked, Use};
use super::engine::Engine;
use super::kernels::{Mode, Specialized};
use super::proof::Proved;
use super::reports::{CountLimit, check_indirect_counts, reports_anything};
use super::resources::RawSlice;
use super::route::{Depth, Route};
use crate::backends::contract::{Groups, Launch};
use crate::common::{AXES, Error, Result, check_length, check_limit};
use clsl_ir::{Program, Stage, hidden};
use std::sync::Arc;

const IDS: u64 = 1 << 32;

/// The size of a dispatch.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    Workgroups([usize; 3]),
    Covering([usize; 3]),
    Invocations([usize; 3]),
    Indirect(&'a RawSlice),
}

/// A dispatch whose arguments are checked.
struct Dispatch<'a> {
    engine: &'a Engine,
    program: &'a Arc<Program>,
    specialized: &'a Arc<Specialized>,
    arguments: Checked<'a>,
    route: Route<'a>,
}

impl Engine {
    pub(super) fn launch(&self, request: Request, shader: Use, route: Route) -> Result<()> {
        let Use { program, arguments: given } = shader;
        let refuse = |why| Err(Error::invalid(format!("shader `{}` {why}", program.name)));
        if program.stage != Stage::Compute {
            return refuse("is not a compute shader, so it is drawn and not dispatched");
        }
        if program.cooperative && matches!(request, Request::Invocations(_)) {
            return refuse("needs whole workgroups: dispatch it with `Covering`");
        }
        let arguments = given.check(self, program)?;
        let specialized = &self.kernels.specialize(
            &*self.backend,
            &self.info,
            program,
            &given.specialization(program),
        )?;
        let dispatch = Dispatch { engine: self, program, specialized, arguments, route };
        match request {
            Request::Workgroups(counts) => dispatch.workgroups(counts.map(|n| n as u64), false),
            Request::Covering(counts) => dispatch.invocations(counts, false),
            Request::Invocations(counts) => dispatch.invocations(counts, true),
            Request::Indirect(counts) => dispatch.indirect(counts),
        }
    }
}

impl Dispatch<'_> {
    fn invocations(mut self, counts: [usize; 3], exact: bool) -> Result<()> {
        if counts.contains(&0) {
            return Ok(());
        }
        let counts = counts.map(|count| count as u64);
        self.check_axes("invocations", counts, [u32::MAX; 3])?;
        self.set_header(hidden::INVOCATION_COUNT, counts.map(|count| count as u32));
        let size = self.specialized.workgroup_size;
        self.workgroups(std::array::from_fn(|axis| counts[axis].div_ceil(size[axis].into())), exact)
    }

    fn workgroups(mut self, counts: [u64; 3], exact: bool) -> Result<()> {
        if counts.contains(&0) {
            return Ok(());
        }
        self.check_axes("workgroups", counts, self.most_workgroups())?;
        let mut counts = counts.map(|count| count as u32);
        if let Some(proved) = self.proved() {
            proved.check(counts, self.specialized.workgroup_size, exact)?;
        }
        let limit = self.engine.info.limits.max_workgroup_count;
        self.set_header(hidden::WORKGROUP_COUNT, counts);
        let is_plain = self.specialized.plain.as_ref().is_some_and(|(_, assumptions)| {
            let proved =
                Proved { program: self.program, assumptions, block: &self.arguments.block };
            !self.arguments.repeats_writes
                && proved.check(counts, self.specialized.workgroup_size, exact).is_ok()
        });
        let coarsening = self.specialized.coarsening(self.program, counts, is_plain);
        if let Some(coarsening) = coarsening {
            counts[0] = coarsening.real_workgroups(counts).min(limit[0]);
        }
        // Like a split dispatch, a coarsened one has other counts than its launches.
        let split = coarsening.is_some() || (0..3).any(|axis| counts[axis] > limit[axis]);
        let mode = Mode {
            offsets: self.arguments.offsets,
            split,
            exact,
            coarsening,
            is_plain,
            ..Mode::default()
        };
        self.run(mode, Parts::Direct { counts, limit })
    }

    fn indirect(self, counts: &RawSlice) -> Result<()> {
        let name = &self.program.name;
        let subject = || format!("the buffer of workgroup counts for shader `{name}`");
        self.engine.check_owns(&counts.allocation, subject)?;
        check_length(counts.len, 1, subject)?;
        let (most, allowed) = (self.most_workgroups(), self.engine.info.limits.max_workgroup_count);
        let name = "max_workgroup_count";
        let mut limit =
            [0, 1, 2].map(|axis| CountLimit { most: most[axis].min(allowed[axis]), name });
        if let Some(proved) = self.proved() {
            proved.narrow(&mut limit)?;
        }
        let backend = &*self.engine.backend;
        if !backend.is_synchronous() || !self.route.runs() {
            let mode = Mode { offsets: self.arguments.offsets, ..Mode::default() };
            return self.run(mode, Parts::Indirect { counts, limit });
        }
        let mut read = [0u32; 3];
        backend.read(counts.span(), bytemuck::bytes_of_mut(&mut read))?;
        if let Err(error) = check_indirect_counts(self.program, read, limit) {
            self.route.reports.defer(error, &self.arguments.written);
            return Ok(());
        }
        self.workgroups(read.map(u64::from), false)
    }

    fn run(self, mode: Mode, parts: Parts) -> Result<()> {
        let Dispatch { engine, program, specialized, arguments, route } = self;
        let (backend, reports) = (&*engine.backend, route.reports);
        let mode = Mode { is_for_tape: route.is_for_tape, ..mode };
        if let Depth::Check(hear) = route.depth {
            hear(specialized, mode);
            return Ok(());
        }
        let kernel = specialized.kernel(backend, program, mode)?;
        let program =
            specialized.plain.as_ref().filter(|_| mode.is_plain).map_or(program, |it| &it.0);
        if let Depth::Build = route.depth {
            let (groups, Checked { block, bindings, .. }) = (Groups::Direct([1; 3]), &arguments);
            return backend.build_for_launch(&Launch { program, kernel, groups, block, bindings });
        }
        let is_indirect = matches!(parts, Parts::Indirect { .. });
        let needed = is_indirect || reports_anything(program);
        let mut channels = needed.then(|| reports.open(backend)).transpose()?;
        let mut arguments = arguments;
        if let Some(channels) = &mut channels {
            arguments.attach(channels, program);
        }
        let Checked { mut block, bindings, written, .. } = arguments;
        let launch = |groups, block: &[u32]| {
            backend.dispatch(&Launch { program, kernel, groups, block, bindings: &bindings })
        };
        let mut finding = None;
        match parts {
            Parts::Direct { counts, limit } => {
                for (base, part) in split(counts, limit) {
                    block[hidden::BASE_WORKGROUP as usize..][..3].copy_from_slice(&base);
                    finding = finding.or(launch(Groups::Direct(part), &block)?);
                }
            }
            Parts::Indirect { counts, limit } => {
                let channels = channels.as_mut().expect("an indirect dispatch opens the reports");
                let report = channels.watch_indirect(program, limit, &written);
                let limit = limit.map(|limit| limit.most);
                finding =
                    launch(Groups::Indirect { counts: counts.span(), limit, report }, &block)?;
            }
        }
        if let Some(error) = finding {
            reports.defer(error, &written);
        }
        Ok(())
    }

    fn proved(&self) -> Option<Proved<'_>> {
        let assumptions = self.specialized.assumptions.as_ref()?;
        Some(Proved { program: self.program, assumptions, block: &self.arguments.block })
    }

    /// The most workgroups along each axis whose ids all fit a `u32`.
    fn most_workgroups(&self) -> [u32; 3] {
        let fit = |size: u32| u32::try_from(IDS / u64::from(size)).unwrap_or(u32::MAX);
        self.specialized.workgroup_size.map(fit)
    }

    fn check_axes(&self, unit: &str, counts: [u64; 3], allowed: [u32; 3]) -> Result<()> {
        (0..3).try_for_each(|axis| {
            check_limit(counts[axis], allowed[axis], "an invocation's id is a :uint", || {
                let (axis, name) = (AXES[axis], &self.program.name);
                format!("the number of {unit} along {axis} for shader `{name}`")
            })
        })
    }

    fn set_header(&mut self, word: u32, values: [u32; 3]) {
        self.arguments.block[word as usize..][..3].copy_from_slice(&values);
    }
}

enum Parts<'a> {
    Direct { counts: [u32; 3], limit: [u32; 3] },
    Indirect { counts: &'a RawSlice, limit: [CountLimit; 3] },
}

/// The first workgroup and the counts of each part, in rising order.
fn split(counts: [u32; 3], limit: [u32; 3]) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
    let starts = move |axis: usize| (0..counts[axis]).step_by(limit[axis] as usize);
    let rows = starts(2).flat_map(move |z| starts(1).map(move |y| (y, z)));
    let bases = rows.flat_map(move |(y, z)| starts(0).map(move |x| [x, y, z]));
    bases.map(move |base| (base, std::array::from_fn(|i| limit[i].min(counts[i] - base[i]))))
}
