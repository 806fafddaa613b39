//! GPT-2 in clsl. `model` is the network, and the rest finds and reads its files.

pub mod checkpoint;
pub mod hub;
pub mod model;
