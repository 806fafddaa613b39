//! What invocations do together.

mod atomics;
mod barriers;
mod orderings;
mod reference;
mod shared;
mod subgroups;
