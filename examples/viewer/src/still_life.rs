//! The scene that is shown when no file is named, and the floor that every scene stands on.

use crate::model::{Material, Mesh, Model};
use crate::shaders::Vertex;
use glam::{Mat4, Quat, Vec2, Vec3, vec2, vec3};
use image::{Rgba, RgbaImage};
use std::f32::consts::{PI, TAU};

pub fn still_life() -> Model {
    let mut model = Model::default();
    let at = |x, y, z, scale| {
        Mat4::from_scale_rotation_translation(Vec3::splat(scale), Quat::IDENTITY, vec3(x, y, z))
    };
    let mut gold = Material::plain([1.0, 0.7, 0.25], 1.0, 0.28);
    model.add(sheet([400, 24], knot, gold), at(0.0, 1.33, 0.0, 0.4));

    let mut striped = Material::plain([1.0; 3], 0.0, 0.25);
    let colors = [
        [214, 48, 49],
        [245, 242, 232],
        [9, 102, 200],
        [245, 242, 232],
        [250, 190, 30],
        [245, 242, 232],
    ];
    striped.colors =
        model.add_picture(picture(|point| opaque(colors[(point.x * 12.0) as usize % 6])));
    model.add(
        sheet([64, 32], ball, striped),
        at(1.75, 0.55, 0.75, 0.55) * Mat4::from_rotation_z(0.6),
    );

    let mut dimpled = Material::plain([0.05, 0.42, 0.36], 0.0, 0.22);
    dimpled.bumps = model.add_picture(picture(|point| {
        let offset = (point * vec2(24.0, 12.0)).fract() - 0.5;
        let lean = if offset.length() < 0.42 { offset * vec2(-1.3, 1.3) } else { Vec2::ZERO };
        opaque((127.5 * (lean.extend(1.0).normalize() + 1.0)).to_array().map(|it| it as u8))
    }));
    dimpled.finish.relief = 1.0;
    model.add(sheet([64, 32], ball, dimpled), at(-0.55, 0.42, 1.65, 0.42));

    gold.finish.color = [0.75, 0.3, 0.16, 1.0];
    (gold.finish.cutoff, gold.finish.roughness, gold.is_two_sided) = (0.5, 0.45, true);
    gold.colors = model.add_picture(picture(|point| {
        let bars = (vec2(16.0 * point.x + 8.0 * point.y, 16.0 * point.x - 8.0 * point.y + 8.0)
            .fract()
            - 0.5)
            .abs();
        Rgba([255, 255, 255, if bars.max_element() > 0.36 { 255 } else { 0 }])
    }));
    model.add(sheet([64, 32], ball, gold), at(-1.85, 0.7, 0.1, 0.7));

    let mut glass = Material::plain([0.45, 0.1, 0.7], 0.0, 0.05);
    (glass.finish.color[3], glass.finish.opaque) = (0.6, 0.0);
    model.add(sheet([48, 24], ball, glass), at(0.65, 0.3, 1.75, 0.3));
    model
}

/// Tiles to the horizon, where only mipmaps and anisotropy keep them clean.
pub fn add_floor(model: &mut Model, height: f32) {
    let mut material = Material::plain([1.0; 3], 0.0, 0.75);
    material.colors = model.add_picture(picture(|point| {
        let is_joint = ((point * 2.0).fract() - 0.5).abs().max_element() > 0.485;
        let is_light = (point.x < 0.5) == (point.y < 0.5);
        opaque(if is_joint {
            [92, 88, 84]
        } else if is_light {
            [196, 190, 180]
        } else {
            [158, 154, 150]
        })
    }));
    let mut floor = sheet([1, 1], |point| vec3(point.x - 0.5, 0.0, point.y - 0.5) * 40.0, material);
    floor.vertices.iter_mut().for_each(|it| it.point = it.point.map(|axis| axis * 80.0));
    // Just under the model, so that a flat one does not fight it for depth.
    model.add(floor, Mat4::from_translation(Vec3::Y * (height - 0.001)));
}

/// The surface that `shape` makes of a square, in so many cells.
fn sheet([across, down]: [u32; 2], shape: impl Fn(Vec2) -> Vec3, material: Material) -> Mesh {
    let vertex = |index: u32| {
        let point = vec2(
            (index % (across + 1)) as f32 / across as f32,
            (index / (across + 1)) as f32 / down as f32,
        );
        // A little inside, since a ball has no slope at its poles.
        let inside = point.clamp(vec2(0.0, 1e-3), vec2(1.0, 1.0 - 1e-3));
        let slope = |axis: Vec2| shape(inside + 5e-4 * axis) - shape(inside - 5e-4 * axis);
        let normal = slope(Vec2::Y).cross(slope(Vec2::X)).normalize().into();
        Vertex { position: shape(point).into(), normal, point: point.into(), color: [1.0; 4] }
    };
    let corners = (0..across * down).map(|cell| cell + cell / across);
    let indices = corners
        .flat_map(|it| [it, it + across + 1, it + 1, it + 1, it + across + 1, it + across + 2]);
    Mesh {
        vertices: (0..(across + 1) * (down + 1)).map(vertex).collect(),
        indices: indices.collect(),
        material,
    }
}

fn ball(point: Vec2) -> Vec3 {
    let (around, down) = (Vec2::from_angle(TAU * point.x), Vec2::from_angle(PI * point.y));
    vec3(down.y * around.y, down.x, down.y * around.x)
}

/// A tube along a trefoil.
fn knot(point: Vec2) -> Vec3 {
    let (angle, around) = (TAU * point.x, Vec2::from_angle(TAU * point.y));
    let [once, twice, thrice] = [1.0, 2.0, 3.0].map(|times| Vec2::from_angle(times * angle));
    let centre = vec3(once.y + 2.0 * twice.y, 2.0 * twice.x - once.x, -thrice.y) - Vec3::Y * 0.6;
    let ahead = vec3(once.x + 4.0 * twice.x, once.y - 4.0 * twice.y, -3.0 * thrice.x).normalize();
    let side = ahead.cross(Vec3::Z).normalize();
    centre + 0.52 * (around.x * side + around.y * ahead.cross(side))
}

fn picture(texel: impl Fn(Vec2) -> Rgba<u8>) -> RgbaImage {
    RgbaImage::from_fn(512, 512, |x, y| texel((vec2(x as f32, y as f32) + 0.5) / 512.0))
}

fn opaque([red, green, blue]: [u8; 3]) -> Rgba<u8> {
    Rgba([red, green, blue, 255])
}
