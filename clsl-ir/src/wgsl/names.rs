//! Makes a valid and distinct identifier of any name.
//!
//! They are all in lower case. The writer's own have a capital in them, and so can meet none.

use crate::code::{Function, Id, Instruction, Storage, Variable, each_instruction};
use std::collections::{BTreeMap, BTreeSet};

/// A name longer than this helps nobody.
const LONGEST: usize = 64;

/// WGSL's keywords and reserved words, and then the predeclared names that the writer uses, which a
/// declaration would hide.
const TAKEN: &str = "\
    alias break case const const_assert continue continuing default diagnostic discard else enable \
    false fn for if let loop override requires return struct switch true var while \
    abstract active alignas alignof as asm asm_fragment async attribute auto await become \
    binding_array cast catch class co_await co_return co_yield coherent column_major common compile \
    compile_fragment concept const_cast consteval constexpr constinit crate debugger decltype delete \
    demote demote_to_helper do dynamic_cast enum explicit export extends extern external fallthrough \
    filter final finally friend from fxgroup get goto groupshared highp impl implements import \
    inline instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut \
    mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent \
    noperspective null nullptr of operator package packoffset partition pass patch pixelfragment \
    precise precision premerge priv protected pub public readonly ref regardless register \
    reinterpret_cast require resource restrict self set shared sizeof smooth snorm static \
    static_assert static_cast std subroutine super target template this thread_local throw trait try \
    type typedef typeid typename typeof union unless unorm unsafe unsized use using varying virtual \
    volatile wgsl where with writeonly yield \
    main bool i32 u32 f32 f16 i64 u64 f64 array atomic vec2 vec3 vec4 sampler texture_2d \
    texture_3d texture_2d_array texture_cube texture_depth_2d texture_depth_2d_array \
    texture_depth_cube sampler_comparison texture_storage_2d_array r8unorm rg8unorm r16float \
    rg16float rg32float \
    texture_storage_2d texture_storage_3d read write read_write private workgroup uniform storage \
    rgba8unorm rgba16float rgba32float r32float r32uint r32sint \
    abs acos asin atan atan2 bitcast ceil cos cosh dpdx dpdy exp exp2 floor fma fwidth log log2 max \
    min pow round select sin sinh sqrt tan tanh trunc pack4x8unorm pack4x8snorm pack2x16unorm \
    pack2x16snorm pack2x16float unpack4x8unorm unpack4x8snorm unpack2x16unorm unpack2x16snorm \
    unpack2x16float";

/// The identifiers of one scope.
pub struct Names {
    taken: BTreeSet<String>,
    /// The last number that each stem was given.
    counts: BTreeMap<String, u32>,
}

impl Default for Names {
    fn default() -> Names {
        Names { taken: TAKEN.split(' ').map(String::from).collect(), counts: BTreeMap::new() }
    }
}

impl Names {
    /// A new identifier that is as like `name` as it can be. With no name it is `t1`, `t2` and so on.
    pub fn fresh(&mut self, name: &str) -> String {
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = Vec::from_iter(words).join("_").to_ascii_lowercase();
        stem.truncate(LONGEST);
        if stem.starts_with(|c: char| c.is_ascii_digit()) {
            stem.insert(0, 'n');
        }
        if !stem.is_empty() && self.taken.insert(stem.clone()) {
            return stem;
        }
        let stem = if stem.is_empty() { "t".into() } else { stem + "_" };
        let count = self.counts.entry(stem.clone()).or_default();
        loop {
            *count += 1;
            let numbered = format!("{stem}{count}");
            if self.taken.insert(numbered.clone()) {
                return numbered;
            }
        }
    }
}

/// Which of the source's names go to values, and which to variables.
pub struct SourceNames<'a> {
    pub values: BTreeMap<Id, &'a str>,
    pub variables: Vec<&'a str>,
}

impl SourceNames<'_> {
    /// A value that only passes into or out of a local needs no name of its own. A local with no
    /// name takes that of the value that it is loaded as.
    pub fn of(function: &Function) -> SourceNames<'_> {
        let values = function.value_names.iter().map(|(id, name)| (*id, &**name)).collect();
        let variables = function.variables.iter().map(|variable| &*variable.name).collect();
        let (mut names, uses) = (SourceNames { values, variables }, function.use_counts());
        each_instruction(&function.body, &mut |Instruction {
                                                   result, target, operands, ..
                                               }| {
            let Some(local) = target.map(|pointer| pointer.variable) else { return };
            let Variable { storage: Storage::Local, length: None, .. } = function.variable(local)
            else {
                return;
            };
            for stored in operands.iter().filter(|id| uses[id.0 as usize] == 1) {
                names.values.remove(stored);
            }
            let own = &mut names.variables[local.0 as usize];
            if let Some(name) = result.and_then(|id| names.values.remove(&id))
                && own.is_empty()
            {
                *own = name;
            }
        });
        names
    }
}
