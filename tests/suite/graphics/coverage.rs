//! Which pixels each kind of shape covers.

use super::common::{Mark, Place};
use super::*;
use crate::support::assert_same;
use clsl::{Blend, Geometry, R32f, R32i, R32ui, define_shader};

/// How many times each pixel is covered.
fn counts(device: &Device, geometry: Geometry, points: &[Point]) -> Result<Vec<f32>> {
    let mut image = device.image::<R32f>(SIZE)?;
    let place = Place { point: &device.upload(points)?, depth: 0.0 };
    device.draw(geometry, image.canvas().blend(Blend::Add), place, Mark {})?;
    image.read()
}

fn expected_counts(triangles: impl Iterator<Item = [Point; 3]> + Clone) -> Vec<f32> {
    picture(|pixel| triangles.clone().filter_map(|corners| weights(corners, pixel)).count() as f32)
}

/// Points on a grid of half pixels, so that many edges pass through the centres of pixels.
fn random_points(count: usize) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..count).map(|_| [(); 2].map(|()| random.usize(..=2 * SIDE) as f32 / 2.0)).collect()
}

fn triangles(points: &[Point]) -> impl Iterator<Item = [Point; 3]> + Clone {
    points.as_chunks().0.iter().copied()
}

#[test]
fn triangles_follow_the_top_left_rule() {
    // The last two points make no triangle.
    let points = random_points(302);
    on_drivers(|device| {
        let drawn = counts(device, Topology::Triangles.vertices(points.len()), &points)?;
        assert_same(&drawn, &expected_counts(triangles(&points)));
        Ok(())
    });
}

#[test]
fn a_strip_joins_each_three_vertices() {
    let points = random_points(40);
    let expected = expected_counts(points.windows(3).map(|three| [three[0], three[1], three[2]]));
    on_drivers(|device| {
        assert_same(&counts(device, Topology::TriangleStrip.vertices(40), &points)?, &expected);
        Ok(())
    });
}

#[test]
fn clockwise_triangles_face_away() {
    define_shader! { facing (:fragment) () (if (front-facing-p) 1.0 0.0) }
    let points = random_points(90);
    let expected = expected_counts(triangles(&points).filter(|&corners| area(corners) < 0.0));
    on_drivers(|device| {
        let all = Topology::Triangles.vertices(90);
        assert_same(&counts(device, all.cull_back_faces(), &points)?, &expected);
        let mut image = device.image::<R32f>(SIZE)?;
        let place = Place { point: &device.upload(&points)?, depth: 0.0 };
        device.draw(all, image.canvas().blend(Blend::Add), place, Facing {})?;
        assert_same(&image.read()?, &expected);
        Ok(())
    });
}

#[test]
fn indices_of_either_size_choose_the_vertices() {
    let (points, mut random) = (random_points(20), fastrand::Rng::with_seed(8));
    let short: Vec<u16> = (0..61).map(|_| random.u16(..20)).collect();
    let long: Vec<u32> = short.iter().map(|&index| index.into()).collect();
    let chosen: Vec<_> = short[1..].iter().map(|&index| points[usize::from(index)]).collect();
    let expected = expected_counts(triangles(&chosen));
    on_drivers(|device| {
        let (short, long) = (device.upload(&short)?, device.upload(&long)?);
        let (short, long) = (short.slice(1..)?, long.slice(1..)?);
        assert_same(&counts(device, Topology::Triangles.indexed(&short), &points)?, &expected);
        assert_same(&counts(device, Topology::Triangles.indexed(&long), &points)?, &expected);
        Ok(())
    });
}

#[test]
fn a_point_covers_the_pixel_that_it_is_in() {
    let points: Vec<_> = random_points(500).iter().map(|point| point.map(|n| n + 0.25)).collect();
    let is_in = |point: &Point, pixel: Point| point.map(f32::floor) == pixel.map(f32::floor);
    let expected =
        picture(|pixel| points.iter().filter(|point| is_in(point, pixel)).count() as f32);
    on_drivers(|device| {
        assert_same(&counts(device, Topology::Points.vertices(500), &points)?, &expected);
        Ok(())
    });
}

#[test]
fn lines_cover_the_pixels_along_them() {
    // Devices may differ at the ends of a line, so these have theirs outside the image.
    let points = [[-4.0, 3.5], [20.5, 3.5], [9.5, -4.0], [9.5, 20.0]];
    let strip = [points[0], points[1], [20.5, -4.0], points[2], points[3]];
    let expected = picture(|[x, y]| f32::from(u8::from(y == 3.5) + u8::from(x == 9.5)));
    on_drivers(|device| {
        assert_same(&counts(device, Topology::Lines.vertices(4), &points)?, &expected);
        assert_same(&counts(device, Topology::LineStrip.vertices(5), &strip)?, &expected);
        Ok(())
    });
}

#[test]
fn instances_take_their_own_inputs() {
    define_shader! {
        tile (:vertex :use (common)) ((offset :ivec2 :per :instance) (corner :vec2) &constant (first :uint))
          (values (from-pixels (+ corner (float offset)) 0.0) (+ first (instance-index)))
    }
    define_shader! { number (:fragment) ((n :uint)) n }
    let offsets = [[99, 99], [1, 2], [2, 3], [-1, 14], [12, 0]];
    let covers = |[x, y]: Point, [left, top]: [i32; 2]| {
        is_within([0.0, 0.0, 3.0, 2.0], [x - left as f32, y - top as f32])
    };
    let last = |pixel| offsets[1..4].iter().rposition(|&offset| covers(pixel, offset));
    on_drivers(|device| {
        let mut image = device.image::<R32ui>(SIZE)?;
        let (offsets, corner) =
            (device.upload(&offsets)?, device.upload(&corners([0.0, 0.0, 3.0, 2.0]))?);
        for first in [10, 4_000_000_000] {
            let tile = Tile { offset: &offsets.slice(1..)?, corner: &corner, first };
            let geometry = Topology::TriangleStrip.vertices(4).instances(3);
            device.draw(geometry, image.canvas().clear(7), tile, Number {})?;
            let expected = picture(|pixel| last(pixel).map_or(7, |index| first + index as u32));
            assert_same(&image.read()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn discard_leaves_the_pixel() {
    define_shader! {
        chequer (:fragment) ((corner :vec2))
          (when (oddp (+ (int (x (frag-coord))) (int (y (frag-coord)))))
            (discard))
          -5
    }
    // Not square, so that a mix-up of the axes shows.
    let expected: Vec<_> =
        (0..15).map(|i| if (i % 5 + i / 5) % 2 == 0 { -5 } else { -9 }).collect();
    on_drivers(|device| {
        let mut image = device.image::<R32i>([5, 3])?;
        let canvas = image.canvas().clear(-9);
        shade(device, canvas, Chequer {})?;
        assert_same(&image.read()?, &expected);
        Ok(())
    });
}

#[test]
fn an_empty_draw_only_clears() {
    on_drivers(|device| {
        let mut image = device.image::<R32f>(SIZE)?;
        let (point, indices) = (device.zeros(0)?, device.zeros::<u32>(0)?);
        let shapes = Topology::Triangles;
        let empty = [shapes.vertices(0), shapes.vertices(3).instances(0), shapes.indexed(&indices)];
        for (geometry, value) in empty.into_iter().zip([2.0, 3.0, 4.0]) {
            let place = Place { point: &point, depth: 0.0 };
            device.draw(geometry, image.canvas().clear(value), place, Mark {})?;
            assert_same(&image.read()?, &picture(|_| value));
        }
        Ok(())
    });
}

#[test]
fn the_greatest_16_bit_index_names_a_vertex_in_a_strip_too() {
    on_drivers(|device| {
        let mut points = vec![[0.0; 2]; 1 << 16];
        [points[1], points[2], points[0xffff]] = [[4.0, 0.0], [4.0, 2.0], [0.0, 2.0]];
        let (point, indices) = (&device.upload(&points)?, device.upload(&[9u16, 0, 1, 0xffff, 2])?);
        let (strip, mut image) = (indices.slice(1..)?, device.image::<clsl::R32f>(SIZE)?);
        let (shapes, place) =
            (Topology::TriangleStrip.indexed(&strip), common::Place { point, depth: 0.0 });
        device.draw(shapes, image.canvas(), place, common::Mark {})?;
        assert_eq!(image.read()?, picture(|[x, y]| f32::from(x < 4.0 && y < 2.0)));
        Ok(())
    });
}
