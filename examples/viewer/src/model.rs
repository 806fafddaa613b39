//! A scene in the host's memory, wherever it came from.

use crate::shaders::{Finish, Vertex};
use clsl::{Filter, Wrap};
use glam::{Mat4, Vec3};
use image::RgbaImage;

#[derive(Default)]
pub struct Model {
    pub pictures: Vec<RgbaImage>,
    pub meshes: Vec<Mesh>,
    /// Each is the index of a mesh, and where that stands.
    pub parts: Vec<(usize, Mat4)>,
}

/// Triangles, whose fronts run anticlockwise.
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub material: Material,
}

#[derive(Clone, Copy)]
pub struct Material {
    pub finish: Finish,
    pub colors: Option<Skin>,
    /// Roughness in green, and how metallic it is in blue.
    pub metals: Option<Skin>,
    pub bumps: Option<Skin>,
    pub glows: Option<Skin>,
    pub is_two_sided: bool,
}

/// One of the model's pictures, and the way to sample it.
#[derive(Clone, Copy)]
pub struct Skin {
    pub picture: usize,
    pub filter: Filter,
    pub wraps: [Wrap; 2],
}

impl Material {
    pub fn plain([red, green, blue]: [f32; 3], metallic: f32, roughness: f32) -> Material {
        let (color, glow) = ([red, green, blue, 1.0], [0.0; 3]);
        let finish =
            Finish { color, glow, metallic, roughness, relief: 0.0, cutoff: 0.0, opaque: 1.0 };
        Material {
            finish,
            colors: None,
            metals: None,
            bumps: None,
            glows: None,
            is_two_sided: false,
        }
    }

    pub fn is_translucent(&self) -> bool {
        self.finish.opaque == 0.0
    }
}

impl Model {
    pub fn add(&mut self, mesh: Mesh, place: Mat4) {
        self.parts.push((self.meshes.len(), place));
        self.meshes.push(mesh);
    }

    pub fn add_picture(&mut self, picture: RgbaImage) -> Option<Skin> {
        self.pictures.push(picture);
        Some(Skin {
            picture: self.pictures.len() - 1,
            filter: Filter::Linear,
            wraps: [Wrap::Repeat; 2],
        })
    }

    /// Moves and scales it to fit in a ball of radius 1 at the origin, and gives its lowest y there.
    pub fn fit(&mut self) -> anyhow::Result<f32> {
        let points = self.parts.iter().flat_map(|(mesh, place)| {
            self.meshes[*mesh].vertices.iter().map(|it| place.transform_point3(it.position.into()))
        });
        let (low, high) =
            points.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let (centre, radius) = (low.midpoint(high), low.distance(high) / 2.0);
        anyhow::ensure!(radius.is_normal(), "it has no triangles of any finite size");
        let fitting =
            Mat4::from_scale(Vec3::splat(radius.recip())) * Mat4::from_translation(-centre);
        self.parts.iter_mut().for_each(|(_, place)| *place = fitting * *place);
        Ok((low.y - centre.y) / radius)
    }
}
