//! Random expressions and assignments, each as OpenCL C and as a closure that does the same.

use super::generate::{Agreement, Generator};
use super::program::{Expression, Item, OUTPUTS_PER_ITEM, Statement, VARIABLES};

fn expression(text: String, run: impl Fn(&Item) -> u32 + 'static) -> Expression {
    Expression(text, Box::new(run))
}

pub fn simple(text: String, run: impl Fn(&mut Item) + 'static) -> Statement {
    Statement::Write(text, Box::new(run))
}

impl Generator {
    pub(super) fn write(&mut self) -> Statement {
        let (Expression(value, of), Expression(index, at)) =
            (self.expression(2), self.expression(1));
        let (variable, row) = (self.below(VARIABLES), self.below(OUTPUTS_PER_ITEM));
        match self.below(10) {
            0 => simple(format!("own[{index} & 7] = {value};"), move |i| {
                i.private[at(i) as usize & 7] = of(i)
            }),
            1 => simple(
                format!("out[({index} & 3) * count + id] += {value};"),
                move |i| {
                    let row = at(i) as usize & 3;
                    i.outputs[row] = i.outputs[row].wrapping_add(of(i));
                },
            ),
            2 => simple(format!("out[{row} * count + id] = {value};"), move |i| {
                i.outputs[row] = of(i)
            }),
            3 => simple(format!("bytes[id] = (uchar){value};"), move |i| {
                i.byte = of(i) as u8
            }),
            4 => simple(format!("atomic_add(sum, {value});"), move |i| {
                i.added = i.added.wrapping_add(of(i))
            }),
            _ => simple(format!("v{variable} = {value};"), move |i| {
                i.variables[variable] = of(i)
            }),
        }
    }

    /// A value on which the work-items of `agreement` agree.
    pub(super) fn value(&mut self, agreement: Agreement) -> Expression {
        match agreement {
            Agreement::None => self.expression(1),
            _ => self.shared_value(agreement),
        }
    }

    pub(super) fn trips(&mut self, agreement: Agreement, limit: u32) -> Expression {
        let Expression(text, value) = self.value(agreement);
        expression(format!("{text} % {limit}"), move |i| value(i) % limit)
    }

    pub(super) fn condition(&mut self, agreement: Agreement) -> Expression {
        if agreement == Agreement::None {
            return self.varying_condition();
        }
        let (Expression(text, value), period) =
            (self.shared_value(agreement), 2 + self.below(2) as u32);
        expression(format!("{text} % {period} == 0"), move |i| {
            (value(i) % period == 0).into()
        })
    }

    /// Some of these are computed from what differs between lanes, so that the compiler cannot tell.
    fn shared_value(&mut self, agreement: Agreement) -> Expression {
        let (text, value): (_, fn(&Item) -> u32) =
            match self.below(if agreement == Agreement::Group { 5 } else { 9 }) {
                0 => ("group", |i| i.group),
                1 | 2 => ("of_group", |i| i.of_group),
                3 => ("id / size + of_group", |i| i.group + i.of_group),
                4 => ("argument", |i| i.argument),
                5 => ("get_sub_group_id()", |i| i.sub_group),
                6 => ("local_id / get_max_sub_group_size() + of_sub_group", |i| {
                    i.sub_group + i.of_sub_group
                }),
                _ => ("of_sub_group", |i| i.of_sub_group),
            };
        let number = self.below(6) as u32;
        expression(format!("({text} + {number})"), move |i| value(i) + number)
    }

    /// An index that may wrap round within a vector, against a bound that the lanes share.
    fn bound_test(&mut self) -> Expression {
        let (back, limit) = (self.below(40) as u32, self.below(40) as u32);
        let (text, holds): (_, fn(u32, u32) -> bool) = match self.below(7) {
            0 => ("a < b", |a, b| a < b),
            1 => ("a <= b", |a, b| a <= b),
            2 => ("b < a", |a, b| b < a),
            3 => ("b == a", |a, b| b == a),
            4 => ("a != b", |a, b| a != b),
            5 => ("(int)a < (int)b", |a, b| (a as i32) < b as i32),
            _ => ("(int)b <= (int)a", |a, b| b as i32 <= a as i32),
        };
        let text = text.replace('a', &format!("(id - {back})"));
        let text = text.replace('b', &format!("(group + {limit} - 9)"));
        expression(text, move |item| {
            let bound = (item.group + limit).wrapping_sub(9);
            holds(item.id.wrapping_sub(back), bound).into()
        })
    }

    fn varying_condition(&mut self) -> Expression {
        let (Expression(a, x), Expression(b, y)) = (self.expression(1), self.expression(1));
        match self.below(6) {
            4 | 5 => self.bound_test(),
            0 => expression(format!("{a} < {b}"), move |i| (x(i) < y(i)).into()),
            1 => expression(format!("({a} & 1) && ({b} & 2)"), move |i| {
                (x(i) & 1 != 0 && y(i) & 2 != 0).into()
            }),
            2 => expression(format!("{a} % 7 == 0 || {b} < 9"), move |i| {
                (x(i) % 7 == 0 || y(i) < 9).into()
            }),
            _ => expression(format!("{a} & 4"), move |i| x(i) & 4),
        }
    }

    pub(super) fn expression(&mut self, depth: u32) -> Expression {
        if depth == 0 || self.below(3) == 0 {
            return self.leaf();
        }
        let (Expression(a, x), Expression(b, y)) =
            (self.expression(depth - 1), self.expression(depth - 1));
        let (text, combine): (_, fn(&Item, u32, u32) -> u32) = match self.below(14) {
            0 | 1 => (format!("({a} + {b})"), |_, a, b| a.wrapping_add(b)),
            2 => (format!("({a} - {b})"), |_, a, b| a.wrapping_sub(b)),
            3 => (format!("({a} * {b})"), |_, a, b| a.wrapping_mul(b)),
            4 => (format!("({a} << 1 | {b})"), |_, a, b| a << 1 | b),
            5 => (format!("min({a}, {b})"), |_, a, b| a.min(b)),
            6 => (format!("quotient({a}, {b})"), |_, a, b| {
                a.checked_div(b).unwrap_or(9)
            }),
            7 => (format!("({a} & 8 ? {b} : id)"), |i, a, b| {
                if a & 8 != 0 { b } else { i.id }
            }),
            8 => (format!("own[{a} & 7]"), |i, a, _| i.private[a as usize & 7]),
            9 => (format!("in[{a} & 1023]"), |i, a, _| {
                i.input[a as usize & 1023]
            }),
            10 => (format!("in[(uchar)({a} + 250)]"), |i, a, _| {
                i.input[a.wrapping_add(250) as usize & 255]
            }),
            11 => (format!("in[min({a}, 99u)]"), |i, a, _| {
                i.input[a.min(99) as usize]
            }),
            12 => (format!("vload3({a} & 511, in).z"), |i, a, _| {
                i.input[3 * (a as usize & 511) + 2]
            }),
            _ => (
                format!("(uint)((int){a} % (int)({b} % 9 + 1))"),
                |_, a, b| (a as i32 % (b % 9 + 1) as i32) as u32,
            ),
        };
        expression(text, move |item| combine(item, x(item), y(item)))
    }

    fn leaf(&mut self) -> Expression {
        let (variable, number) = (self.below(VARIABLES), self.below(20) as u32);
        match self.below(13) {
            0 => expression(format!("{number}u"), move |_| number),
            1 => expression("id".into(), |i| i.id),
            2 => expression("local_id".into(), |i| i.local_id),
            3 => expression("group".into(), |i| i.group),
            4 => expression("argument".into(), |i| i.argument),
            5 => expression(format!("in[id + {number}]"), move |i| {
                i.input[(i.id + number) as usize]
            }),
            6 => expression("in[1000 - 2 * id]".into(), |i| {
                i.input[1000 - 2 * i.id as usize]
            }),
            7 => self.shared_value(Agreement::SubGroup),
            _ => expression(format!("v{variable}"), move |i| i.variables[variable]),
        }
    }
}
