//! Text in columns.

/// Lays out rows of cells. The first `text_columns` are aligned left, and the rest right.
pub fn table<const N: usize>(
    text_columns: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cell = |column: usize| match (&row[column], widths[column]) {
            (text, width) if column < text_columns => format!("{text:<width$}  "),
            (number, width) => format!("{number:>width$}  "),
        };
        format!("{}\n", (0..N).map(cell).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
