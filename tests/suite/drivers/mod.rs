//! A small test for each fault of a driver that `docs/drivers.md` lists.
//!
//! One that clsl works round is asserted on every device. One that it does not is asserted on every
//! other device, and for the faulty driver a line on standard error says whether it is still there.

mod case;
mod faulty;
#[cfg(feature = "vulkan")]
mod loader;
mod nvidia;
mod own_stores;
#[cfg(feature = "vulkan")]
mod simulated;
mod software;
