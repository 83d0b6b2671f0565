//! ImageJ's two private tags: blocks of bytes, and the length of each. The first block lists the
//! kinds of the others, and how many there are of each.

use crate::Layout;
use crate::colours::{Table, full_table};

pub(super) const LENGTHS_TAG: u16 = 50838;
pub(super) const BYTES_TAG: u16 = 50839;

const MAGIC: [u8; 4] = *b"IJIJ";
const INFO: [u8; 4] = *b"info";
const LABELS: [u8; 4] = *b"labl";
const TABLES: [u8; 4] = *b"luts";
const RANGES: [u8; 4] = *b"rang";

/// Adds to `layout` what the blocks say. ImageJ opens a file with damaged blocks, as this does.
pub(super) fn read(lengths: &[u32], mut bytes: &[u8], big_endian: bool, layout: &mut Layout) {
    let word = |mut bytes: [u8; 4]| {
        if !big_endian {
            bytes.reverse();
        }
        bytes
    };
    let text = |block: &[u8]| {
        let decode = if big_endian {
            u16::from_be_bytes
        } else {
            u16::from_le_bytes
        };
        let codes: Vec<u16> = block.as_chunks().0.iter().map(|&it| decode(it)).collect();
        String::from_utf16_lossy(&codes)
    };
    let mut blocks = lengths
        .iter()
        .map_while(|&length| bytes.split_off(..length as usize));
    let Some([magic, kinds @ ..]) = blocks.next().map(|block| block.as_chunks().0) else {
        return;
    };
    let (mut labels, mut tables, mut has_others) = (Vec::new(), Vec::new(), false);
    for &[kind, count] in kinds.as_chunks().0.iter().filter(|_| word(*magic) == MAGIC) {
        for block in blocks
            .by_ref()
            .take(u32::from_be_bytes(word(count)) as usize)
        {
            match word(kind) {
                INFO => layout.annotations.description = Some(text(block)),
                LABELS => labels.push(text(block)),
                TABLES if block.len() == 768 => {
                    tables.push(
                        (0..256)
                            .map(|i| [block[i], block[256 + i], block[512 + i], 255])
                            .collect(),
                    );
                }
                // ImageJ finds the display range again.
                RANGES => {}
                _ => has_others = true,
            }
        }
    }
    if has_others {
        layout
            .annotations
            .unread
            .push("ImageJ's selections and properties");
    }
    let channels = layout.channels();
    if tables.len() == channels {
        layout.colours.display = tables;
    }
    let repeats = |labels: &[String]| labels.chunks(channels).all(|it| it == &labels[..channels]);
    if channels > 1 && labels.len() >= channels && repeats(&labels) {
        layout.colours.names = labels[..channels].to_vec();
    } else if labels.iter().any(|label| !label.is_empty()) {
        layout.annotations.plane_labels = labels;
    }
}

/// The lengths and the bytes of the blocks for a file of `pages` pages in this machine's byte order.
pub(super) fn encode(layout: &Layout, pages: usize) -> Option<(Vec<u32>, Vec<u8>)> {
    let text = |text: &String| {
        text.encode_utf16()
            .flat_map(u16::to_ne_bytes)
            .collect::<Vec<u8>>()
    };
    let table = |table: &Table| {
        let table = full_table(table);
        (0..768)
            .map(|at| table[at % 256][at / 256])
            .collect::<Vec<u8>>()
    };
    let labels: Vec<_> = match &layout.colours.names[..] {
        [] => layout
            .annotations
            .plane_labels
            .iter()
            .take(pages)
            .map(text)
            .collect(),
        names => names.iter().cycle().take(pages).map(text).collect(),
    };
    let mut kinds = vec![
        (
            INFO,
            layout.annotations.description.iter().map(text).collect(),
        ),
        (LABELS, labels),
        (TABLES, layout.colours.display.iter().map(table).collect()),
    ];
    kinds.retain(|(_, blocks)| !blocks.is_empty());
    let entries = kinds
        .iter()
        .flat_map(|(kind, blocks)| [u32::from_be_bytes(*kind), blocks.len() as u32]);
    let words = [u32::from_be_bytes(MAGIC)].into_iter().chain(entries);
    let mut blocks: Vec<Vec<u8>> = vec![words.flat_map(u32::to_ne_bytes).collect()];
    blocks.extend(kinds.into_iter().flat_map(|(_, blocks)| blocks));
    let lengths = blocks.iter().map(|block| block.len() as u32).collect();
    (blocks.len() > 1).then(|| (lengths, blocks.concat()))
}
