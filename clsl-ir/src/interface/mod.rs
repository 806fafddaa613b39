//! What a shader takes and needs, as the compiler and the devices must both see it.

mod assumptions;
mod features;
pub mod hidden;
mod matrix_unit;
mod message;
mod parameters;
mod roles;
mod scalar;
mod shapes;

pub use assumptions::{Assumptions, Ceiling, Proof, Quantity};
pub use features::Features;
pub use matrix_unit::MatrixUnit;
pub use message::{Message, Piece, Site, Style};
pub use parameters::{Access, Binding, Constant, Format, Rate, Resource, Stage};
pub use roles::{Precision, Purpose, Role};
pub use scalar::Scalar;
pub use shapes::{AxisLength, Contiguity, MAX_AXES, ShapedBinding};
