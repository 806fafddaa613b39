//! What a window's user has done.

use std::collections::HashSet;
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::PhysicalKey;

/// A key, by its place on the keyboard: `Key::Space`, `Key::KeyW`, `Key::ArrowUp` and so on.
#[doc(no_inline)]
pub use winit::keyboard::KeyCode as Key;

/// A touchpad scrolls by pixels, and this many count as one click of a wheel.
const PIXELS_IN_A_CLICK: f32 = 40.0;

/// The state of a [`Window`](super::Window) at one frame. Places and sizes are in pixels.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Input {
    /// The window's width and height, neither of which is 0.
    pub size: [usize; 2],
    /// The seconds since the first frame.
    pub time: f32,
    /// The seconds since the frame before, or 0 at the first and after the window was hidden.
    pub interval: f32,
    /// Where the pointer last was, from the upper left corner.
    pub pointer: [f32; 2],
    /// How far it has moved since the frame before.
    pub motion: [f32; 2],
    /// Whether the left, the right and the middle button are down, or have been since that frame.
    pub buttons: [bool; 3],
    /// The clicks of the wheel since that frame, which are positive away from the user.
    pub scroll: f32,
    held: HashSet<Key>,
    pressed: HashSet<Key>,
}

impl Input {
    /// Whether `key` is down.
    pub fn is_held(&self, key: Key) -> bool {
        self.held.contains(&key)
    }

    /// Whether `key` has gone down since the frame before.
    pub fn was_pressed(&self, key: Key) -> bool {
        self.pressed.contains(&key)
    }
}

/// Gathers the events between two frames.
#[derive(Default)]
pub(super) struct Listener {
    input: Input,
    buttons_down: [bool; 3],
    /// Until then, where the pointer comes from is not known, and so it has no motion.
    has_pointer: bool,
}

impl Listener {
    pub fn hear(&mut self, event: &WindowEvent) {
        let input = &mut self.input;
        match *event {
            WindowEvent::CursorMoved { position, .. } => {
                let place = [position.x as f32, position.y as f32];
                if std::mem::replace(&mut self.has_pointer, true) {
                    input.motion =
                        [0, 1].map(|axis| input.motion[axis] + place[axis] - input.pointer[axis]);
                }
                input.pointer = place;
            }
            WindowEvent::CursorLeft { .. } => self.has_pointer &= self.buttons_down.contains(&true),
            WindowEvent::MouseInput { state, button, .. } => {
                let known = [MouseButton::Left, MouseButton::Right, MouseButton::Middle];
                if let Some(index) = known.iter().position(|it| *it == button) {
                    self.buttons_down[index] = state.is_pressed();
                    input.buttons[index] |= state.is_pressed();
                }
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, clicks), .. } => {
                input.scroll += clicks
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                input.scroll += pixels.y as f32 / PIXELS_IN_A_CLICK
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. },
                ..
            } => match state {
                // A key that is held repeats.
                ElementState::Pressed => {
                    input.pressed.extend(input.held.insert(key).then_some(key))
                }
                ElementState::Released => _ = input.held.remove(&key),
            },
            // Their releases go to another window.
            WindowEvent::Focused(false) => input.held.clear(),
            _ => {}
        }
    }

    /// Gives what has been gathered, and begins again.
    pub fn take(&mut self) -> Input {
        let (taken, input) = (self.input.clone(), &mut self.input);
        (input.motion, input.scroll, input.buttons) = ([0.0; 2], 0.0, self.buttons_down);
        input.pressed.clear();
        taken
    }
}
