//! Recorded work: that a replay does what the calls would, and that nothing can go wrong around one.

#[cfg(feature = "vulkan")]
mod barriers;
mod drawing;
mod recording;
mod reports;
mod sharing;
mod uniforms;

use clsl::{Graph, Result};

/// Replays three times, with `check` after each. A Vulkan device makes the first step by step, and
/// once it has seen that end, plays the others from a tape.
fn thrice(graph: &mut Graph, mut check: impl FnMut(u32, &mut Graph) -> Result<()>) -> Result<()> {
    (1..=3).try_for_each(|turn| graph.replay().and_then(|()| check(turn, graph)))
}
