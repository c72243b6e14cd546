//! A test's bytes as text and back. Lines are edited in the middle, so what is not UTF-8 must survive within them.

/// The bytes from 0x80 on stand as the characters from here on, which are for private use.
const ESCAPES: u32 = 0x10_ff00;

fn escaped_byte(letter: char) -> Option<u8> {
    (letter as u32).checked_sub(ESCAPES).map(|byte| byte as u8).filter(|byte| !byte.is_ascii())
}

pub fn text_of(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| char::from_u32(ESCAPES + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for part in chunk.valid().split_inclusive(|letter| escaped_byte(letter).is_some()) {
            let plain = part.trim_end_matches(|letter| escaped_byte(letter).is_some());
            text.push_str(plain);
            text.extend(part.as_bytes()[plain.len()..].iter().filter_map(escape));
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub fn bytes_of(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for part in text.split_inclusive(|letter| escaped_byte(letter).is_some()) {
        bytes.extend(part.trim_end_matches(|letter| escaped_byte(letter).is_some()).bytes());
        bytes.extend(part.chars().next_back().and_then(escaped_byte));
    }
    bytes
}

/// As a report can show it.
pub fn shown(text: &str) -> String {
    String::from_utf8_lossy(&bytes_of(text)).trim_start_matches('\u{feff}').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives() {
        let bytes = [&b"na\xefve \xff\xfe\r\n"[..], "é\u{10ffe9}".as_bytes()].concat();
        assert_eq!(bytes_of(&text_of(&bytes)), bytes);
    }
}
