//! What a shader takes and needs, as the compiler and the devices must both see it.

mod assumptions;
mod features;
pub mod hidden;
mod images;
mod matrix_unit;
mod message;
mod parameters;
mod roles;
mod scalar;
mod shapes;

pub use assumptions::{Assumptions, Ceiling, Proof, Quantity};
pub use features::Features;
pub use images::{Format, ImageKind};
pub use matrix_unit::MatrixUnit;
pub use message::{Message, Piece, Site, Style};
pub use parameters::{Access, Binding, Constant, Rate, Resource, Stage, Varying};
pub use roles::{Precision, Purpose, Role};
pub use scalar::Scalar;
pub use shapes::{AxisLength, Contiguity, MAX_AXES, ShapedBinding};
