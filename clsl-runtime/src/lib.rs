//! The devices that run clsl's shaders.
