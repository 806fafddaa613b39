//! Cubes, sampled by a direction and stored to by a face.

use super::*;
use crate::support::on_every_device;
use clsl::{Covering, Face, Rgba8, Topology, define_shader};

define_shader! {
    toward (:compute :workgroup-size (32) :use (probes))
        (&uniform (points (:array :vec4) :storage :read-write) (sky :texture-cube))
      (probing (p points) (sample sky (swizzle p :xyz)))
}

/// The direction of a point of a face, whose `s` and `t` are from -1 to 1, by Vulkan's table.
fn direction(face: usize, s: f32, t: f32) -> [f32; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face]
}

/// The direction of each texel's centre.
fn centres(side: usize) -> impl Iterator<Item = [f32; 3]> {
    let centre = move |index: usize| (2 * (index % side) + 1) as f32 / side as f32 - 1.0;
    (0..6 * side * side).map(move |i| direction(i / (side * side), centre(i), centre(i / side)))
}

#[test]
fn each_direction_finds_its_face_and_texel() {
    let model = Model::random([3, 3, 6]);
    let points = Vec::from_iter(
        centres(3).zip(0..).map(|([x, y, z], i)| [7.0 * x, 7.0 * y, 7.0 * z, i as f32]),
    );
    on_every_device(|device| {
        let mut cube = device.image_cube::<Rgba8>(3)?;
        for (face, texels) in Face::ALL.into_iter().zip(model.bytes.chunks(9)) {
            cube.face_mut(face).write(texels)?;
        }
        assert_eq!(cube.read()?, model.bytes);
        for sky in [cube.texture(Filter::Nearest), cube.texture(Filter::Linear)] {
            let run = |size, points: &mut Buffer<_>| device.dispatch(size, Toward { points, sky });
            let expected =
                |[.., index]: Color| model.bytes[index as usize].map(|it| f32::from(it) / 255.0);
            assert_gives(device, &points, run, PRECISION, expected)?;
        }
        Ok(())
    });
}

#[test]
fn the_filter_reaches_across_every_edge() {
    define_shader! { glance (:fragment) ((point :vec2) &uniform (sky :texture-cube)) (sample sky (vec3 point 1)) }
    let model = Model::random([4, 4, 6]);
    // Beside the middle two texels of each side of each face.
    let sides = [-0.25, 0.25]
        .into_iter()
        .flat_map(|it| [-0.9995, 0.9995].map(|edge| [(it, edge), (edge, it)]))
        .flatten();
    let on_edges = sides.flat_map(|(s, t)| (0..6).map(move |face| direction(face, s, t)));
    let points = Vec::from_iter(on_edges.map(|[x, y, z]| [x, y, z, 0.0]));
    let mean_of_nearest_two = |point: Color| {
        let is_near =
            |centre: &[f32; 3]| (0..3).map(|i| (centre[i] - point[i]).abs()).sum::<f32>() < 0.3;
        let near =
            Vec::from_iter(centres(4).zip(&model.bytes).filter(|(centre, _)| is_near(centre)));
        assert_eq!(near.len(), 2);
        std::array::from_fn(|i| near.iter().map(|(_, texel)| f32::from(texel[i]) / 510.0).sum())
    };
    on_every_device(|device| {
        let mut cube = device.image_cube::<Rgba8>(4)?;
        cube.write(&model.bytes)?;
        let sky = cube.texture(Filter::Linear);
        if device.info().name.contains("SwiftShader") {
            // It joins a cube's faces only for a draw.
            let (corner, mut image) =
                (Topology::Triangles.vertices(3), device.image::<Rgba8>([1, 1])?);
            device.draw(
                corner,
                image.canvas(),
                crate::graphics::common::Screen {},
                Glance { sky },
            )?;
        }
        let run = |size, points: &mut Buffer<_>| device.dispatch(size, Toward { points, sky });
        assert_gives(device, &points, run, PRECISION, mean_of_nearest_two)
    });
}

#[test]
fn a_kernel_stores_to_faces_and_to_layers() {
    define_shader! {
        number (:compute :workgroup-size (2 2 1))
            (&uniform (cube (:image-cube :r32ui) :storage :write) (array (:image-2d-array :r32ui) :storage :write))
          (let* ((place (global-invocation-id)) (index (+ (x place) (* 2 (y place)) (* 4 (z place)))))
            (image-store cube place index)
            (image-store array place (+ index (* 100 (z (image-size array))))))
    }
    on_every_device(|device| {
        let (mut cube, mut array) = (device.image_cube(2)?, device.image_array([2, 2, 3])?);
        device.dispatch(Covering([2, 2, 6]), Number { cube: &mut cube, array: &mut array })?;
        assert_eq!(cube.read()?, Vec::from_iter(0..24));
        assert_eq!(cube.face(Face::NegativeY).read()?, [12, 13, 14, 15]);
        assert_eq!(array.read()?, Vec::from_iter(300..312));
        Ok(())
    });
}
