//! AES-128 and CRC-32, against their published results.

use crate::support::{assert_same, on_every_device};
use clsl::{Invocations, Shader, include_library};

include_library!(ciphers, "tests/suite/language/ciphers.lisp");

fn words(block: u128) -> [u32; 4] {
    [96, 64, 32, 0].map(|shift| (block >> shift) as u32)
}

#[test]
fn aes_128_gives_the_vectors_of_fips_197() {
    // The key, the plain text and the cipher text, of its appendices B and C.1.
    let vectors = [
        [
            0x2b7e151628aed2a6abf7158809cf4f3c,
            0x3243f6a8885a308d313198a2e0370734,
            0x3925841d02dc09fbdc118597196a0b32,
        ],
        [
            0x000102030405060708090a0b0c0d0e0f,
            0x00112233445566778899aabbccddeeff,
            0x69c4e0d86a7b0430d8cdb78070b4c55a,
        ],
    ];
    on_every_device(|device| {
        for [key, plain, encrypted] in vectors.map(|vector| vector.map(words)) {
            let mut blocks = device.upload(&[plain; 20])?;
            device.dispatch(Invocations(20), ciphers::Encrypt { key, blocks: &mut blocks })?;
            assert_same(&blocks.read()?, &[encrypted; 20]);
        }
        Ok(())
    });
}

#[test]
fn aes_128_is_small() {
    let bytes = 4 * ciphers::Encrypt::SPIRV.len();
    assert!(bytes < 64 << 10, "{bytes} bytes");
}

/// One bit at a time, with no table.
fn crc_32(bytes: &[u32]) -> u32 {
    let divide = |sum: u32, _| if sum & 1 == 1 { sum >> 1 ^ 0xedb88320 } else { sum >> 1 };
    !bytes.iter().fold(u32::MAX, |sum, byte| (0..8).fold(sum ^ byte, divide))
}

#[test]
fn crc_32_gives_its_check_value_and_agrees_with_rust() {
    let others = (0..500u32).map(|i| i.wrapping_mul(0x9e3779b9) >> 24);
    let message: Vec<u32> = b"123456789".map(u32::from).into_iter().chain(others).collect();
    let expected: Vec<u32> = (0..=message.len()).map(|count| crc_32(&message[..count])).collect();
    on_every_device(|device| {
        let (bytes, mut sums) = (device.upload(&message)?, device.zeros(expected.len())?);
        let shader = ciphers::Checksum { bytes: &bytes, sums: &mut sums };
        device.dispatch(Invocations(expected.len()), shader)?;
        let sums = sums.read()?;
        assert_eq!(sums[9], 0xcbf43926);
        assert_same(&sums, &expected);
        Ok(())
    });
}
