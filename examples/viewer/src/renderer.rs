//! A frame: one pass of depths from the sun, and one of colours from the eye.

use crate::model::{Material, Model};
use crate::shaders::{Backdrop, CutOut, PaintSky, Place, Shade, ShowSky, Vertex, View};
use crate::skins::Skins;
use clsl::{Blend, Buffer, Compare, Covering, Depth, DepthImage, Device, Filter, Image, ImageCube};
use clsl::{Multisampled, Result, Rgba8Srgb, Rgba16f, Topology};
use glam::{Mat3, Mat4, Vec3, vec3};

const SHADOW_SIDE: usize = 2048;
const SKY_SIDE: usize = 64;

/// Where the eye is, around the origin. The angles are in radians.
#[derive(Clone, Copy)]
pub struct Orbit {
    pub turn: f32,
    pub rise: f32,
    pub distance: f32,
}

/// A model in a device's memory.
pub struct Renderer {
    meshes: Vec<Mesh>,
    parts: Vec<(usize, Mat4)>,
    skins: Skins,
    sky: ImageCube<Rgba16f>,
    shadow: DepthImage,
}

struct Mesh {
    vertices: Buffer<Vertex>,
    indices: Buffer<u32>,
    material: Material,
    centre: Vec3,
}

/// What a frame of one size is drawn on.
pub struct Film {
    samples: Multisampled<Rgba8Srgb>,
    depths: Multisampled<Depth>,
    pub picture: Image<Rgba8Srgb>,
}

impl Film {
    pub fn new(device: &Device, size: [usize; 2]) -> Result<Film> {
        Ok(Film {
            samples: device.multisampled(size)?,
            depths: device.multisampled(size)?,
            picture: device.image(size)?,
        })
    }
}

fn sun() -> Vec3 {
    vec3(-0.6, 0.68, 0.42).normalize()
}

impl Renderer {
    pub fn new(device: &Device, model: &Model) -> Result<Renderer> {
        let (mut skins, mut meshes) = (Skins::default(), Vec::new());
        for mesh in &model.meshes {
            skins.add(device, model, &mesh.material)?;
            let sum: Vec3 = mesh.vertices.iter().map(|it| Vec3::from(it.position)).sum();
            let (vertices, indices) =
                (device.upload(&mesh.vertices)?, device.upload(&mesh.indices)?);
            meshes.push(Mesh {
                vertices,
                indices,
                material: mesh.material,
                centre: sum / mesh.vertices.len() as f32,
            });
        }
        let mut sky = device.image_cube(SKY_SIDE)?;
        device.dispatch(Covering(sky.size()), PaintSky { sky: &mut sky, sun: sun().into() })?;
        let shadow = device.depth_image([SHADOW_SIDE; 2])?;
        Ok(Renderer { meshes, parts: model.parts.clone(), skins, sky: sky.with_mipmaps()?, shadow })
    }

    pub fn draw(&mut self, orbit: Orbit, film: &mut Film) -> Result<()> {
        // glam's y runs up the image, and clsl's runs down.
        let flip = Mat4::from_scale(vec3(1.0, -1.0, 1.0));
        let sun_lens = Mat4::orthographic_rh(-1.05, 1.05, -1.05, 1.05, -1.05, 4.0);
        let sun_camera = flip * sun_lens * Mat4::look_to_rh(Vec3::ZERO, -sun(), Vec3::Y);
        self.cast_shadows(sun_camera)?;

        let [width, height] = film.picture.size().map(|side| side as f32);
        let eye = Mat3::from_rotation_y(orbit.turn)
            * Mat3::from_rotation_x(-orbit.rise)
            * Vec3::Z
            * orbit.distance;
        let lens = flip * Mat4::perspective_infinite_reverse_rh(0.6, width / height, 0.01);
        let camera = lens * Mat4::look_at_rh(eye, Vec3::ZERO, Vec3::Y);
        let view = View {
            camera: camera.to_cols_array_2d(),
            sun_camera: sun_camera.to_cols_array_2d(),
            eye: eye.into(),
            sun: sun().into(),
        };
        // What is opaque comes first, and then the rest from far to near.
        let rank = |(mesh, place): &(usize, Mat4)| match &self.meshes[*mesh] {
            it if it.material.is_translucent() => -place.transform_point3(it.centre).distance(eye),
            _ => f32::MIN,
        };
        self.parts.sort_by(|a, b| rank(a).total_cmp(&rank(b)));

        let (sky, shadow) = (
            self.sky.texture(Filter::Linear),
            self.shadow.shadow(Filter::Linear, Compare::LessOrEqual),
        );
        let canvas = film.samples.canvas().depth(&mut film.depths).reversed_depth().clear_depth();
        self.sky.device().pass(canvas.resolve(&mut film.picture), |pass| {
            let from_screen = camera.inverse().to_cols_array_2d();
            pass.draw(Topology::Triangles.vertices(3), Backdrop { from_screen }, ShowSky { sky })?;
            for (mesh, place) in
                self.parts.iter().map(|(mesh, place)| (&self.meshes[*mesh], *place))
            {
                let (skins, material) = (&self.skins, &mesh.material);
                if material.is_translucent() {
                    pass.set_blend(Blend::Alpha);
                    pass.set_depth_writes(false);
                }
                let (metals, bumps) =
                    (skins.numbers(material.metals), skins.numbers(material.bumps));
                let (colors, glows) = (skins.colors(material.colors), skins.colors(material.glows));
                let shade = Shade {
                    view,
                    finish: material.finish,
                    colors,
                    metals,
                    bumps,
                    glows,
                    sky,
                    shadow,
                };
                let triangles = Topology::Triangles.indexed(&mesh.indices);
                // A mirror turns each triangle's back to the front.
                let shows_backs = material.is_two_sided || place.determinant() < 0.0;
                let geometry = if shows_backs { triangles } else { triangles.cull_back_faces() };
                pass.draw(geometry, mesh.placed(camera, place), shade)?;
            }
            Ok(())
        })
    }

    fn cast_shadows(&mut self, camera: Mat4) -> Result<()> {
        // The rim stays clear, so that all beyond it is in the sun.
        let canvas = self
            .shadow
            .canvas()
            .clear_depth()
            .depth_bias(2, 3.0)
            .scissor([4; 2], [SHADOW_SIDE - 8; 2]);
        self.sky.device().pass(canvas, |pass| {
            self.parts.iter().try_for_each(|(mesh, place)| {
                let (mesh, material) = (&self.meshes[*mesh], &self.meshes[*mesh].material);
                let (triangles, place) =
                    (Topology::Triangles.indexed(&mesh.indices), mesh.placed(camera, *place));
                let cutoff = if material.is_translucent() { 0.5 } else { material.finish.cutoff };
                if cutoff == 0.0 {
                    return pass.draw_depth(triangles, place);
                }
                let colors = self.skins.colors(material.colors);
                pass.draw(
                    triangles,
                    place,
                    CutOut { colors, alpha: material.finish.color[3], cutoff },
                )
            })
        })
    }
}

impl Mesh {
    fn placed(&self, camera: Mat4, place: Mat4) -> Place<'_> {
        let normals = Mat3::from_mat4(place).inverse().transpose().to_cols_array_2d();
        let [camera, model] = [camera, place].map(|it| it.to_cols_array_2d());
        Place { vertices: &self.vertices, camera, model, normals }
    }
}
