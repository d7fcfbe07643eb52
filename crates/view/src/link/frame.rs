//! `base64url(length ‖ zlib stream ‖ zeros)`. The length shows whether a link is cut or damaged.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use super::{Fault, MAX_BYTES};

const LENGTH_BYTES: usize = 3;
const BEST_LEVEL: u8 = 10;

pub(super) fn seal(body: &[u8]) -> String {
    let stream = compress_to_vec_zlib(body, BEST_LEVEL);
    let length = (stream.len() as u32).to_be_bytes();
    let mut frame = [&length[1..], &stream].concat();
    frame.resize(frame_bytes(stream.len()), 0);
    URL_SAFE_NO_PAD.encode(frame)
}

/// The size of a frame: whole base64 groups, padded with at least one zero so that it ends in `A`.
fn frame_bytes(stream_bytes: usize) -> usize {
    (LENGTH_BYTES + stream_bytes + 1).next_multiple_of(3)
}

/// Returns as much of the body as can be read, and the fault if that is not all of it.
pub(super) fn open(payload: &str) -> (Vec<u8>, Option<Fault>) {
    let is_digit = |it: &u8| it.is_ascii_alphanumeric() || matches!(it, b'-' | b'_');
    let digits: Vec<u8> = payload.bytes().filter(is_digit).collect();
    let has = digits.len();
    let frame = URL_SAFE_NO_PAD.decode(&digits[..has - has % 4]).unwrap_or_default();
    let [high, middle, low, rest @ ..] = frame.as_slice() else {
        return (Vec::new(), Some(Fault::Cut { has, of: None }));
    };
    let length = u32::from_be_bytes([0, *high, *middle, *low]) as usize;
    let of = frame_bytes(length) / 3 * 4;
    let cut = (has < of).then_some(Fault::Cut { has, of: Some(of) });
    match decompress_to_vec_zlib_with_limit(&rest[..length.min(rest.len())], MAX_BYTES) {
        // The stream ends before its stated length, so the length is wrong.
        Ok(body) if rest.len() < length => (body, Some(Fault::Damaged)),
        Ok(body) => (body, cut),
        Err(error) => {
            let fault = match error.status {
                TINFLStatus::HasMoreOutput => Some(Fault::Oversized),
                TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => cut,
                _ => None,
            };
            (error.output, fault.or(Some(Fault::Damaged)))
        }
    }
}
