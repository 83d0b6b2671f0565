//! Random kernels, each piece as OpenCL C and as a closure that does the same in plain Rust.

use zerun_conformance::Random;

pub const INPUT_WORDS: u32 = 2048;
pub const OUTPUTS_PER_ITEM: usize = 4;
const VARIABLES: usize = 6;

/// One work-item of the reference.
pub struct Item<'a> {
    pub input: &'a [u32],
    pub id: u32,
    pub local_id: u32,
    pub group: u32,
    pub argument: u32,
    pub variables: [u32; VARIABLES],
    pub private: [u32; 8],
    pub outputs: [u32; OUTPUTS_PER_ITEM],
    pub byte: u8,
    /// Its share of the atomic sum.
    pub added: u32,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

struct Expression(String, Box<dyn Fn(&Item) -> u32>);
struct Statement(String, Box<dyn Fn(&mut Item) -> Flow>);

/// Code that a whole group runs together.
pub struct Phase(pub String, pub Box<GroupCode>);

type GroupCode = dyn Fn(&mut [Item]);

fn expression(text: String, run: impl Fn(&Item) -> u32 + 'static) -> Expression {
    Expression(text, Box::new(run))
}

fn statement(text: String, run: impl Fn(&mut Item) -> Flow + 'static) -> Statement {
    Statement(text, Box::new(run))
}

fn simple(text: String, run: impl Fn(&mut Item) + 'static) -> Statement {
    statement(text, move |item| {
        run(item);
        Flow::Next
    })
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    may_break: bool,
    may_return: bool,
}

pub struct Generator {
    random: Random,
    names: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let random = Random::new(seed);
        Self { random, names: 0 }
    }

    /// A kernel's body. Work-items return early only behind its last barrier.
    pub fn body(&mut self) -> Phase {
        let mut phases: Vec<_> = (0..self.random.within(0..=3))
            .map(|_| self.phase(2))
            .collect();
        phases.push(self.work(true));
        sequence(phases)
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.within(0..=count - 1)
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn phase(&mut self, depth: u32) -> Phase {
        match self.below(if depth == 0 { 2 } else { 3 }) {
            0 => self.work(false),
            1 => self.exchange(),
            _ => {
                let (counter, more) = (self.name(), self.below(3) as u32);
                let Phase(text, run) = sequence(vec![self.phase(depth - 1), self.phase(depth - 1)]);
                let count = format!("(group + {more}) % 3");
                let text = format!(
                    "for (uint {counter} = 0; {counter} < {count}; {counter}++) {{\n{text}}}\n"
                );
                let repeated = move |items: &mut [Item]| {
                    (0..(items[0].group + more) % 3).for_each(|_| run(items));
                };
                Phase(text, Box::new(repeated))
            }
        }
    }

    fn exchange(&mut self) -> Phase {
        let (to, distance, Expression(sent, send)) =
            (self.below(VARIABLES), self.below(40), self.expression(2));
        let text = format!(
            "shared[local_id] = {sent};\nbarrier(CLK_LOCAL_MEM_FENCE);\n\
             v{to} = shared[(local_id + {distance}) % size];\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
        );
        let run = move |items: &mut [Item]| {
            let shared: Vec<_> = items.iter().map(&send).collect();
            for (index, item) in items.iter_mut().enumerate() {
                item.variables[to] = shared[(index + distance) % shared.len()];
            }
        };
        Phase(text, Box::new(run))
    }

    /// The last work also writes the variables out, unless it returns first.
    fn work(&mut self, is_last: bool) -> Phase {
        let Statement(mut text, run) = self.block(Place {
            depth: 3,
            may_break: false,
            may_return: is_last,
        });
        if is_last {
            text += "out[id] ^= v0 + 3 * v1 + 5 * v2 + 7 * v3 + 9 * v4 + 11 * v5;\n";
        }
        let each = move |items: &mut [Item]| {
            for item in items {
                if run(item) == Flow::Next && is_last {
                    let weighted = (1u32..).step_by(2).zip(item.variables);
                    item.outputs[0] ^= weighted
                        .map(|(w, v)| w.wrapping_mul(v))
                        .fold(0, u32::wrapping_add);
                }
            }
        };
        Phase(text, Box::new(each))
    }

    fn block(&mut self, place: Place) -> Statement {
        let statements: Vec<_> = (0..=self.below(3)).map(|_| self.statement(place)).collect();
        let text = statements.iter().map(|s| s.0.as_str()).collect();
        statement(text, move |item| {
            let mut flows = statements.iter().map(|s| s.1(item));
            flows.find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
        })
    }

    fn statement(&mut self, place: Place) -> Statement {
        let inner = Place {
            depth: place.depth.saturating_sub(1),
            ..place
        };
        match self.below(if place.depth == 0 { 3 } else { 9 }) {
            0 | 1 => self.write(),
            2 => self.jump(place),
            3 | 4 => {
                let Expression(condition, holds) = self.condition();
                let (Statement(a, yes), Statement(b, no)) = (self.block(inner), self.block(inner));
                let text = format!("if ({condition}) {{\n{a}}} else {{\n{b}}}\n");
                statement(text, move |i| if holds(i) != 0 { yes(i) } else { no(i) })
            }
            5 | 6 => self.counted_loop(inner),
            7 => self.switch(inner),
            _ => self.loop_with_two_entries(inner),
        }
    }

    fn write(&mut self) -> Statement {
        let (Expression(value, of), Expression(index, at)) =
            (self.expression(2), self.expression(1));
        let (variable, row) = (self.below(VARIABLES), self.below(OUTPUTS_PER_ITEM));
        match self.below(10) {
            0 => simple(format!("own[{index} & 7] = {value};\n"), move |i| {
                i.private[at(i) as usize & 7] = of(i)
            }),
            1 => simple(
                format!("out[({index} & 3) * count + id] += {value};\n"),
                move |i| {
                    let row = at(i) as usize & 3;
                    i.outputs[row] = i.outputs[row].wrapping_add(of(i));
                },
            ),
            2 => simple(format!("out[{row} * count + id] = {value};\n"), move |i| {
                i.outputs[row] = of(i)
            }),
            3 => simple(format!("bytes[id] = (uchar){value};\n"), move |i| {
                i.byte = of(i) as u8
            }),
            4 => simple(format!("atomic_add(sum, {value});\n"), move |i| {
                i.added = i.added.wrapping_add(of(i))
            }),
            _ => simple(format!("v{variable} = {value};\n"), move |i| {
                i.variables[variable] = of(i)
            }),
        }
    }

    fn jump(&mut self, place: Place) -> Statement {
        let (word, flow): (_, fn() -> Flow) = match self.below(3) {
            0 if place.may_break => ("break", || Flow::Break),
            1 if place.may_break => ("continue", || Flow::Continue),
            2 if place.may_return => ("return", || Flow::Return),
            _ => return self.write(),
        };
        let Expression(condition, holds) = self.condition();
        let text = format!("if ({condition}) {word};\n");
        statement(
            text,
            move |i| if holds(i) != 0 { flow() } else { Flow::Next },
        )
    }

    fn counted_loop(&mut self, place: Place) -> Statement {
        let (left, variable, Expression(count, of)) =
            (self.name(), self.below(VARIABLES), self.expression(1));
        let Statement(body, run) = self.block(Place {
            may_break: true,
            ..place
        });
        let text = format!(
            "for (uint {left} = {count} % 5; {left}; {left}--) {{\nv{variable}++;\n{body}}}\n"
        );
        statement(text, move |item| {
            for _ in 0..of(item) % 5 {
                item.variables[variable] = item.variables[variable].wrapping_add(1);
                match run(item) {
                    Flow::Break => break,
                    Flow::Return => return Flow::Return,
                    Flow::Next | Flow::Continue => {}
                }
            }
            Flow::Next
        })
    }

    /// Its first case falls through into the second.
    fn switch(&mut self, place: Place) -> Statement {
        let Expression(selector, of) = self.expression(1);
        let cases = [(); 3].map(|()| {
            self.block(Place {
                may_break: false,
                ..place
            })
        });
        let [a, b, c] = cases.each_ref().map(|case| &case.0);
        let text =
            format!("switch ({selector} & 3) {{\ncase 0:\n{a}case 1:\n{b}break;\ncase 2:\n{c}}}\n");
        statement(text, move |item| match of(item) as usize & 3 {
            0 if cases[0].1(item) == Flow::Return => Flow::Return,
            0 | 1 => cases[1].1(item),
            2 => cases[2].1(item),
            _ => Flow::Next,
        })
    }

    fn loop_with_two_entries(&mut self, place: Place) -> Statement {
        let (name, Expression(count, of), Expression(condition, holds)) =
            (self.name(), self.expression(1), self.condition());
        let (Statement(a, first), Statement(b, second)) = (self.block(place), self.block(place));
        let text = format!(
            "{{\nuint {name} = {count} % 3;\nif ({condition}) goto {name}b;\n\
             {name}a:\n{a}{name}b:\n{b}if ({name}--) goto {name}a;\n}}\n"
        );
        statement(text, move |item| {
            let halves = [&first, &second].into_iter().cycle();
            let halves = halves.take(2 * (of(item) as usize % 3 + 1));
            let mut flows = halves
                .skip(usize::from(holds(item) != 0))
                .map(|half| half(item));
            flows.find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
        })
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

    fn condition(&mut self) -> Expression {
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

    fn expression(&mut self, depth: u32) -> Expression {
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
        match self.below(12) {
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
            _ => expression(format!("v{variable}"), move |i| i.variables[variable]),
        }
    }
}

fn sequence(phases: Vec<Phase>) -> Phase {
    let text = phases.iter().map(|phase| phase.0.as_str()).collect();
    let run = move |items: &mut [Item]| phases.iter().for_each(|phase| phase.1(items));
    Phase(text, Box::new(run))
}
