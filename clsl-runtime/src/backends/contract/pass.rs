//! A pass: some draws, and the images that they share.

use super::{Bound, Facet, Handle, Part, Span};
use crate::common::{Blend, Compare, Topology};
use clsl_ir::{Format, Program};

/// The most images of colours in a pass.
pub(crate) const MOST_COLORS: usize = 8;

/// A draw that writes a buffer or a storage image is alone in its pass.
pub(crate) struct Pass<'a> {
    pub attachments: Attachments<'a>,
    /// None is empty, but there may be none.
    pub draws: &'a [Draw<'a>],
}

/// The images that a pass changes. There is at least one.
pub(crate) struct Attachments<'a> {
    pub size: [u32; 2],
    pub samples: u32,
    pub colors: Vec<Attachment<'a>>,
    pub depth: Option<Attachment<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attachment<'a> {
    pub image: &'a Handle,
    pub format: Format,
    pub facet: Facet,
    /// The bits of each channel, to fill it with first.
    pub clear: Option<[u32; 4]>,
    /// Where the mean of its samples goes at the end: a whole layer of one level.
    pub resolve: Option<(&'a Handle, Part)>,
}

pub(crate) struct Draw<'a> {
    pub vertex: StageLaunch<'a>,
    pub fragment: Option<StageLaunch<'a>>,
    pub shapes: Shapes,
    /// The indices, unless there are none, and the size of each.
    pub indices: Option<(Span<'a>, usize)>,
    /// For an indirect draw, a driver's own commands, packed. They keep within the indices.
    pub commands: Option<Span<'a>>,
    pub style: &'a Style,
}

/// One shader of a [`Draw`], with fields as in a [`Launch`](super::Launch). Where a draw's bindings
/// are those of the draw before, they are the same slice.
pub(crate) struct StageLaunch<'a> {
    pub program: &'a Program,
    pub kernel: &'a Handle,
    pub block: &'a [u32],
    pub bindings: &'a [Bound<'a>],
    /// Its place among the shaders of its step, by which a tape is patched.
    pub number: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Shapes {
    pub topology: Topology,
    pub vertices: usize,
    pub instances: usize,
    pub culls: bool,
}

/// What may change between the draws of a pass.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Style {
    pub merging: Merging,
    pub viewport: Option<Rectangle>,
    pub scissor: Option<Rectangle>,
}

/// How fragments join what the images hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Merging {
    pub blends: [Blend; MOST_COLORS],
    pub depth_test: Compare,
    pub writes_depth: bool,
    /// The constant, and the bits of the factor of the slope.
    pub bias: (i32, u32),
}

/// Its corner and its size, which keep within the attachments.
pub(crate) type Rectangle = [[usize; 2]; 2];

/// All that a pipeline fixes but its shaders.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FixedState {
    pub formats: Formats,
    pub topology: Topology,
    pub culls: bool,
    pub merging: Merging,
}

/// What a pipeline must know of its attachments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Formats {
    colors: [Option<Format>; MOST_COLORS],
    pub has_depth: bool,
    pub samples: u32,
}

impl Default for Merging {
    fn default() -> Merging {
        let (blends, bias) = Default::default();
        Merging { blends, depth_test: Compare::LessOrEqual, writes_depth: true, bias }
    }
}

impl Shapes {
    pub fn is_empty(&self) -> bool {
        self.vertices == 0 || self.instances == 0
    }
}

impl<'a> Attachments<'a> {
    /// Those of colours, then any of depths.
    pub fn all(&self) -> impl Iterator<Item = &Attachment<'a>> + Clone {
        self.colors.iter().chain(&self.depth)
    }

    pub fn formats(&self) -> Formats {
        let colors = std::array::from_fn(|index| self.colors.get(index).map(|it| it.format));
        Formats { colors, has_depth: self.depth.is_some(), samples: self.samples }
    }

    pub fn whole(&self) -> Rectangle {
        [[0; 2], self.size.map(|side| side as usize)]
    }

    /// These, for one of several passes that stand for one. Only the first clears, and only the
    /// last resolves.
    pub fn for_piece(&self, is_first: bool, is_last: bool) -> Attachments<'a> {
        let cut = |it: &Attachment<'a>| Attachment {
            clear: it.clear.filter(|_| is_first),
            resolve: it.resolve.filter(|_| is_last),
            ..*it
        };
        let (colors, depth) = (self.colors.iter().map(cut).collect(), self.depth.as_ref().map(cut));
        Attachments { colors, depth, ..*self }
    }
}

impl Formats {
    pub fn colors(&self) -> impl Iterator<Item = Format> + Clone + use<> {
        self.colors.into_iter().flatten()
    }
}

impl<'a> Pass<'a> {
    /// Its draws, in runs whose hidden blocks take at most `room` bytes when each starts at a multiple
    /// of `alignment`. There is at least one run.
    pub fn runs(&self, room: usize, alignment: usize) -> Vec<&'a [Draw<'a>]> {
        let (mut runs, mut start, mut taken) = (Vec::new(), 0, 0);
        for (index, draw) in self.draws.iter().enumerate() {
            let bytes = draw.block_bytes(alignment);
            if taken + bytes > room {
                runs.push(&self.draws[start..index]);
                (start, taken) = (index, 0);
            }
            taken += bytes;
        }
        runs.push(&self.draws[start..]);
        runs
    }
}

impl<'a> Draw<'a> {
    pub fn stages(&self) -> impl Iterator<Item = &StageLaunch<'a>> + Clone {
        std::iter::once(&self.vertex).chain(&self.fragment)
    }

    /// The room for its blocks, and for the zeros that WGSL may read after each. `alignment` is a
    /// power of two.
    pub fn block_bytes(&self, alignment: usize) -> usize {
        let padded =
            |it: &StageLaunch| (size_of_val(it.block) + 16 + alignment - 1) & !(alignment - 1);
        self.stages().map(padded).sum()
    }

    /// The size of one of its `commands`.
    pub fn command_bytes(&self) -> u64 {
        if self.indices.is_some() { 20 } else { 16 }
    }

    pub fn fixed_state(&self, formats: Formats) -> FixedState {
        let (Shapes { topology, culls, .. }, mut merging) = (self.shapes, self.style.merging);
        // WebGPU refuses a bias for these, and Vulkan may or may not apply it.
        if !matches!(topology, Topology::Triangles | Topology::TriangleStrip) {
            merging.bias = (0, 0);
        }
        FixedState { formats, topology, culls, merging }
    }

    pub fn has_indices_of(&self, other: &Draw) -> bool {
        let key = |(span, size): (Span, usize)| {
            (std::ptr::from_ref(span.buffer), span.offset, span.bytes, size)
        };
        self.indices.map(key) == other.indices.map(key)
    }

    /// Whether the two have one pipeline, as far as a glance can tell.
    pub fn is_like(&self, other: &Draw) -> bool {
        let kernel = |stage: &StageLaunch| std::ptr::from_ref(stage.kernel);
        kernel(&self.vertex) == kernel(&other.vertex)
            && self.fragment.as_ref().map(kernel) == other.fragment.as_ref().map(kernel)
            && (self.shapes.topology, self.shapes.culls)
                == (other.shapes.topology, other.shapes.culls)
            && self.indices.is_some() == other.indices.is_some()
            && self.style.merging == other.style.merging
    }
}

impl StageLaunch<'_> {
    /// Whether the two have one kernel and the same buffers and images, as far as a glance can tell.
    pub fn is_like(&self, other: &StageLaunch) -> bool {
        std::ptr::eq(self.kernel, other.kernel) && std::ptr::eq(self.bindings, other.bindings)
    }
}
