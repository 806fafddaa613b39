//! Measures screenshots.

pub struct Picture {
    width: usize,
    pixels: Vec<[f32; 3]>,
}

impl Picture {
    pub fn decode(file: &[u8]) -> Picture {
        let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let pixels = bytes.chunks(frame.color_type.samples());
        let pixels = pixels.map(|pixel| [0, 1, 2].map(|channel| pixel[channel].into())).collect();
        Picture { width: frame.width as usize, pixels }
    }

    /// The mean colour of the 30 by 20 pixels that start at a corner.
    pub fn patch(&self, left: usize, top: usize) -> [f32; 3] {
        let rows = self.pixels.chunks(self.width).skip(top).take(20);
        let pixels = Vec::from_iter(rows.flat_map(|row| &row[left..left + 30]));
        let sum = |channel: usize| pixels.iter().map(|pixel| pixel[channel]).sum::<f32>();
        [0, 1, 2].map(|channel| sum(channel) / pixels.len() as f32)
    }

    /// The share of the pixels that pass a test.
    pub fn share(&self, passes: impl Fn([f32; 3]) -> bool) -> f32 {
        self.pixels.iter().filter(|&&pixel| passes(pixel)).count() as f32 / self.pixels.len() as f32
    }

    /// The share of the pixels whose green is plainly different in `other`.
    pub fn share_changed(&self, other: &Picture) -> f32 {
        let pairs = self.pixels.iter().zip(&other.pixels);
        let changed = pairs.filter(|(ours, theirs)| (ours[1] - theirs[1]).abs() > 8.0);
        changed.count() as f32 / self.pixels.len() as f32
    }
}
