//! Lists every way to give a pattern its ops, element types and predicates. Shapes come later.

mod statements;

use super::survey::Survey;
use crate::ir::{
    Attr, Attrs, Elem, FastMath, Float, FloatPredicate, IntPredicate, Number, OpKind, Overflow, Signature, UPDATES,
    scalar,
};
use crate::pattern::{Arg, Declaration, Form, Head, Key, OpPattern, Pattern, Slot, Sort};
use crate::rules::{Datum, declared};
pub use statements::{Block, Body, Lambda, Statement};

/// The commonest first, so that a counterexample is given in a familiar type.
const NUMBERS: [Elem; 12] = [
    Elem::I32,
    Elem::F32,
    Elem::I64,
    Elem::F16,
    Elem::I16,
    Elem::I8,
    Elem::I1,
    Elem::Index,
    Elem::Float(Float::BF16),
    Elem::Float(Float::F64),
    Elem::Float(Float::F8E5M2),
    Elem::Float(Float::F8E4M3FN),
];

/// Where nothing is loaded or stored, only the size of a pointee matters.
const POINTEES: [Elem; 4] = [Elem::F32, Elem::I64, Elem::F16, Elem::I8];

/// What a library call is taken to be, beside the symbols that the rule names.
const SYMBOLS: [&str; 4] = ["__nv_expf", "__nv_atan2f", "__nv_fmaf", "__nv_isnanf"];

const MOST_TYPINGS: usize = 4096;
const MOST_TRIES: usize = 200_000;

/// A pattern as a DAG. Operands come before their users, so the root is last.
pub type Typing<'r> = Vec<Node<'r>>;

pub struct Node<'r> {
    /// For a store, that of its value.
    pub elem: Elem,
    pub sorts: Vec<Sort>,
    pub content: Content<'r>,
}

pub enum Content<'r> {
    Free(Option<Slot>),
    Number(u64),
    Unspecified,
    Op(TypedOp<'r>),
    Statement(Statement<'r>),
    /// A counter, a carried value or an argument of a body.
    Bound,
}

impl Content<'_> {
    /// Whether it stands for nothing that a function could return.
    pub fn is_effect(&self) -> bool {
        use OpKind::*;
        match self {
            Self::Op(op) => matches!(op.kind, Store | Assert | LocalAlloc | LocalStore | DsaToBuffer),
            Self::Statement(statement) => matches!(
                statement,
                Statement::Loop { body: Body::Whole(_), .. } | Statement::Branch { .. } | Statement::Sequence(_)
            ),
            _ => false,
        }
    }
}

pub struct TypedOp<'r> {
    pub pattern: &'r OpPattern,
    pub kind: OpKind,
    pub attrs: Attrs,
    pub combiner: Option<OpKind>,
    pub operands: Vec<usize>,
    /// The indices that its list spells out.
    pub indices: Vec<usize>,
}

#[derive(Clone)]
enum Binding {
    /// Its definition is being typed.
    Pending,
    Nodes(Vec<usize>),
    Op(OpKind, Attrs),
    Datum(Datum),
}

struct Typer<'a, 'r> {
    survey: &'a Survey<'r>,
    elems: &'a [Elem],
    /// The choice taken at each fork, and how many there were.
    path: &'a mut Vec<(usize, usize)>,
    depth: usize,
    nodes: Typing<'r>,
    bindings: Vec<Option<Binding>>,
    /// The address space of the accesses that are being typed.
    space: u8,
}

/// The typings of `pattern`, and whether those are all.
pub fn typings<'r>(pattern: &'r Pattern, survey: &Survey<'r>) -> (Vec<Typing<'r>>, bool) {
    let mut elems: Vec<Elem> = NUMBERS.into_iter().chain(POINTEES.into_iter().filter_map(pointer_to)).collect();
    for &named in &survey.elems {
        if !elems.contains(&named) {
            elems.push(named);
        }
    }
    let (mut found, mut path) = (Vec::new(), Vec::new());
    for _ in 0..MOST_TRIES {
        let bindings = vec![None; survey.wants.len()];
        let (nodes, space) = (Vec::new(), Elem::GLOBAL_SPACE);
        let mut typer = Typer { survey, elems: &elems, path: &mut path, depth: 0, nodes, bindings, space };
        if typer.choose(&elems).and_then(|elem| typer.value(pattern, elem)).is_some() {
            found.push(typer.nodes);
        }
        while path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
        match path.last_mut() {
            None => return (found, true),
            Some(_) if found.len() == MOST_TYPINGS => break,
            Some((taken, _)) => *taken += 1,
        }
    }
    (found, false)
}

pub fn pointer_to(elem: Elem) -> Option<Elem> {
    let to = match elem {
        Elem::Int(width) => Number::Int(width),
        Elem::Float(float) => Number::Float(float),
        Elem::Index | Elem::Ptr { .. } => return None,
    };
    Some(Elem::Ptr { to, space: Elem::GLOBAL_SPACE })
}

pub fn key_pattern(op: &OpPattern, wanted: Key) -> Option<&Pattern> {
    op.keys.iter().find(|(key, _)| *key == wanted).map(|(_, pattern)| pattern)
}

impl<'r> Typer<'_, 'r> {
    fn choose<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        if options.len() > 1 {
            if self.depth == self.path.len() {
                self.path.push((0, options.len()));
            }
            self.depth += 1;
            return Some(options[self.path[self.depth - 1].0].clone());
        }
        options.first().cloned()
    }

    fn choose_elem(&mut self, admits: impl Fn(Elem) -> bool) -> Option<Elem> {
        self.choose(&self.elems.iter().copied().filter(|&elem| admits(elem)).collect::<Vec<_>>())
    }

    fn push(&mut self, elem: Elem, content: Content<'r>) -> usize {
        self.nodes.push(Node { elem, sorts: Vec::new(), content });
        self.nodes.len() - 1
    }

    fn value(&mut self, pattern: &'r Pattern, elem: Elem) -> Option<usize> {
        match pattern {
            Pattern::Any => Some(self.push(elem, Content::Free(None))),
            Pattern::Var(slot, sorts) => self.variable(*slot, sorts, elem),
            Pattern::Literal(literal) => Some(self.push(elem, Content::Number(Datum::from(literal).bits(elem)?))),
            Pattern::Named(name, _) => self.value(name, elem),
            Pattern::List(_) => None,
            Pattern::Op(op) if matches!(op.head, Head::Form(Form::Unspecified)) => {
                pointer_to(elem).map(|_| self.push(elem, Content::Unspecified))
            }
            Pattern::Op(op) if statements::has_blocks(op) => self.statement(op, elem),
            Pattern::Op(op) if op.reads_a_store() && op.head.kinds() == [OpKind::Load] => {
                let space = self.choose(&[Elem::GLOBAL_SPACE, Elem::SHARED_SPACE])?;
                let outer = std::mem::replace(&mut self.space, space);
                let load = self.op(op, elem);
                self.space = outer;
                load
            }
            Pattern::Op(op) => self.op(op, elem),
        }
    }

    fn variable(&mut self, slot: Slot, sorts: &[Sort], elem: Elem) -> Option<usize> {
        if !sorts.iter().all(|sort| sort.admits_elem(elem)) {
            return None;
        }
        let node = match (self.bindings[slot].replace(Binding::Pending), self.survey.definitions[slot]) {
            (Some(Binding::Nodes(nodes)), _) => *nodes.first()?,
            (Some(_), _) => return None,
            (None, Some(definition)) => self.value(definition, elem)?,
            (None, None) => self.push(elem, Content::Free(Some(slot))),
        };
        self.bindings[slot] = Some(Binding::Nodes(vec![node]));
        self.nodes[node].sorts.extend(sorts);
        (self.nodes[node].elem == elem).then_some(node)
    }

    /// One of `options` as the value of a key, which its pattern may fix or share with another op.
    fn key(&mut self, op: &OpPattern, key: Key, options: impl IntoIterator<Item = Datum>) -> Option<Datum> {
        let mut options: Vec<Datum> = options.into_iter().collect();
        match key_pattern(op, key) {
            Some(Pattern::Literal(literal)) => options.retain(|option| *option == literal.into()),
            Some(Pattern::Var(slot, _)) => {
                if let Some(Binding::Datum(bound)) = &self.bindings[*slot] {
                    options.retain(|option| option == bound);
                }
                let chosen = self.choose(&options)?;
                self.bindings[*slot] = Some(Binding::Datum(chosen.clone()));
                return Some(chosen);
            }
            _ => {}
        }
        self.choose(&options)
    }

    fn op(&mut self, pattern: &'r OpPattern, elem: Elem) -> Option<usize> {
        self.key(pattern, Key::To, [Datum::Elem(elem)])?;
        let mut declared_elems = None;
        let (kind, attrs) = match pattern.head {
            Head::Declared(ref declaration) => {
                let (elems, attrs) = self.signature(declaration, elem)?;
                declared_elems = Some(elems);
                (OpKind::Declared, attrs)
            }
            Head::Var(slot, _) if self.bindings[slot].is_some() => match self.bindings[slot].clone()? {
                Binding::Op(kind, attrs) => (kind, attrs),
                _ => return None,
            },
            _ => {
                // A rule knows no more of a declared op in a class than of a library call, which stands for both.
                let kind = self.choose(pattern.head.kinds()).filter(|&kind| kind != OpKind::Declared)?;
                (kind, self.attrs(pattern, kind, elem)?)
            }
        };
        if let Head::Var(slot, _) = pattern.head {
            self.bindings[slot] = Some(Binding::Op(kind, attrs.clone()));
        }
        let combiner =
            if matches!(kind, OpKind::Reduce | OpKind::Scan) { Some(self.combiner(pattern, elem)?) } else { None };
        let mut elems = declared_elems.or_else(|| self.operand_elems(kind, &attrs, elem))?;
        let (mut written, mut indices) = (&pattern.args.first[..], Vec::new());
        if Form::Op(kind).args()?.last() == Some(&Arg::Indices) {
            let (list, values) = written.split_last()?;
            written = values;
            if let Pattern::List(list) = list {
                let any_width = matches!(kind, OpKind::DsaExtractSlice | OpKind::DsaInsertSlice);
                let index = if any_width { self.choose(&[Elem::I32, Elem::Index])? } else { Elem::Index };
                indices = list.first.iter().map(|item| self.value(item, index)).collect::<Option<_>>()?;
            }
        }
        if pattern.reads_a_store() {
            elems[0] = elem;
        }
        if matches!(kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw) && pattern.args.rest.is_none() {
            elems.truncate(written.len());
        }
        let (first, rest) = elems.split_at_checked(written.len())?;
        let mut operands: Vec<usize> =
            written.iter().zip(first).map(|(operand, &elem)| self.value(operand, elem)).collect::<Option<_>>()?;
        match pattern.args.rest {
            Some(slot) => operands.extend(self.rest(slot, rest)?),
            None => rest.is_empty().then_some(())?,
        }
        Some(self.push(elem, Content::Op(TypedOp { pattern, kind, attrs, combiner, operands, indices })))
    }

    /// The operands' types and the attributes of a declared op that gives `elem`.
    fn signature(&mut self, declaration: &Declaration, elem: Elem) -> Option<(Vec<Elem>, Attrs)> {
        let mut elems = Vec::new();
        for operand in 0..declaration.operands.len() {
            let stated = declaration.stated_elem(operand);
            elems.push(stated.or_else(|| self.choose_elem(|own| !own.is_ptr() && declaration.admits(operand, own)))?);
        }
        let expansion = declared::expansion(declaration, &elems).filter(|expansion| expansion.elem == elem)?;
        Some((elems, expansion.attrs(&declaration.name)))
    }

    fn rest(&mut self, slot: Slot, elems: &[Elem]) -> Option<Vec<usize>> {
        if let Some(Binding::Nodes(nodes)) = &self.bindings[slot] {
            return nodes.iter().map(|&node| self.nodes[node].elem).eq(elems.iter().copied()).then(|| nodes.clone());
        }
        let nodes: Vec<usize> = elems.iter().map(|&elem| self.push(elem, Content::Free(Some(slot)))).collect();
        self.bindings[slot] = Some(Binding::Nodes(nodes.clone()));
        Some(nodes)
    }

    fn combiner(&mut self, pattern: &OpPattern, elem: Elem) -> Option<OpKind> {
        let combines = |kind: &OpKind| {
            let is_named = matches!(key_pattern(pattern, Key::With), Some(Pattern::Literal(_)));
            (is_named || kind.is_commutative() && *kind != OpKind::Mulhiui)
                && kind.signature().is_some_and(|signature| signature.admits(&[elem, elem], elem))
        };
        match self.key(pattern, Key::With, OpKind::ALL.iter().copied().filter(combines).map(Datum::Kind))? {
            Datum::Kind(kind) => Some(kind),
            _ => None,
        }
    }

    /// The attributes that say what an op computes from an element.
    fn attrs(&mut self, pattern: &OpPattern, kind: OpKind, elem: Elem) -> Option<Attrs> {
        let word = |word: &str| Datum::Word(word.into());
        let with = |name: &str, attr| Attrs::default().with(name, attr);
        let mut attrs = Attrs::default();
        let (key, options): (Key, Vec<Datum>) = match kind {
            OpKind::Cmpi => (Key::Predicate, IntPredicate::ALL.iter().map(|each| word(each.word())).collect()),
            OpKind::Cmpf => (Key::Predicate, FloatPredicate::ALL.iter().map(|each| word(each.word())).collect()),
            OpKind::Clampf => (Key::PropagateNan, vec![word("none"), word("all")]),
            OpKind::Assert => return Some(with("message", Attr::Str("it holds".into()))),
            OpKind::AtomicRmw | OpKind::AtomicCas => {
                attrs = with("sem", Attr::int(1, Elem::I32)).with("scope", Attr::int(1, Elem::I32));
                if kind == OpKind::AtomicCas {
                    return Some(attrs);
                }
                let fits = |update: &&str| *update == "exch" || (*update == "fadd") == elem.is_float();
                let update = self.key(pattern, Key::Update, UPDATES.into_iter().filter(fits).map(word))?;
                return Some(attrs.with("atomic_rmw_op", update.to_attr(kind, Key::Update)?));
            }
            OpKind::ExternElementwise => {
                let nothing = || Attr::Str("".into());
                attrs = with("libname", nothing()).with("libpath", nothing()).with("pure", Attr::bool(true));
                let named = self.survey.words.iter().map(|named| &**named);
                let is_symbol =
                    |name: &&str| IntPredicate::from_word(name).is_none() && FloatPredicate::from_word(name).is_none();
                let mut symbols: Vec<&str> = named.filter(is_symbol).chain(SYMBOLS).collect();
                symbols.sort_unstable();
                symbols.dedup();
                (Key::Symbol, symbols.into_iter().map(word).collect())
            }
            // A named op sheds its flags, but `?op` takes them into the result.
            _ if matches!(pattern.head, Head::Form(_)) => return Some(attrs),
            OpKind::Truncf => return self.choose(&[attrs, with("roundingmode", Attr::int(3, Elem::I32))]),
            OpKind::FpToFp => return self.choose(&[attrs, with("rounding", Attr::int(0, Elem::I32))]),
            _ if kind.own_attrs().contains(&"overflowFlags") => {
                let [nsw, nuw] = [Overflow::NSW, Overflow::NUW].map(|flag| with("overflowFlags", Attr::Overflow(flag)));
                return self.choose(&[attrs, nsw, nuw]);
            }
            // One type shows what a promise does, and each further one would multiply the instances.
            _ if kind.own_attrs().contains(&"fastmath") && elem == Elem::F32 => {
                let [nnan, ninf] = [FastMath::NNAN, FastMath::NINF].map(|flag| with("fastmath", Attr::FastMath(flag)));
                return self.choose(&[attrs, nnan, ninf]);
            }
            _ => return Some(attrs),
        };
        Some(attrs.with(key.name(), self.key(pattern, key, options)?.to_attr(kind, key)?))
    }

    fn operand_elems(&mut self, kind: OpKind, attrs: &Attrs, elem: Elem) -> Option<Vec<Elem>> {
        use OpKind::*;
        if let Some(signature) = kind.signature() {
            let elems = match signature {
                Signature::Same(arity, _) => vec![elem; arity],
                Signature::Compare(_) => vec![self.choose_elem(|from| signature.admits(&[from; 2], elem))?; 2],
                Signature::Cast(..) => vec![self.choose_elem(|from| casts(kind, signature, from, elem))?],
                Signature::Select => vec![Elem::I1, elem, elem],
                Signature::AddPtr => vec![elem, self.choose_elem(|offset| signature.admits(&[elem, offset], elem))?],
                Signature::Call => self.choose(&call_operands(attrs, elem))?,
            };
            return signature.admits(&elems, elem).then_some(elems);
        }
        let in_space =
            |pointer| if let Elem::Ptr { to, .. } = pointer { Elem::Ptr { to, space: self.space } } else { pointer };
        let (is_number, pointer) = (pointer_to(elem).is_some(), pointer_to(elem).map(in_space));
        Some(match kind {
            MakeRange | ProgramId | NumPrograms if elem == Elem::I32 => Vec::new(),
            Constant if !elem.is_ptr() => Vec::new(),
            Poison | Empty => Vec::new(),
            Load => vec![pointer?, Elem::I1, elem],
            Store => vec![pointer?, elem, Elem::I1],
            AtomicRmw if elem.bits() >= 16 => vec![pointer?, elem, Elem::I1],
            AtomicCas if elem.bits() >= 16 && elem.is_int() => vec![pointer?, elem, elem],
            Assert if elem == Elem::I1 => vec![elem],
            Extract | ExtractSlice | DsaExtractSlice => vec![elem],
            Insert | InsertSlice | DsaInsertSlice => vec![elem; 2],
            ExtractTile => vec![elem, Elem::I32],
            InsertTile => vec![elem, elem, Elem::I32],
            // Triton's own ops take no `index`.
            _ if elem == Elem::Index => return None,
            Splat | Unsplat | Broadcast | ExpandDims | Reshape | Trans | Reduce | Scan | Split | ConvertLayout => {
                vec![elem]
            }
            StagedRead | LocalAlloc | LocalLoad | DsaToTensor if is_number => vec![elem],
            LocalStore | DsaToBuffer if is_number => vec![elem; 2],
            Join => vec![elem; 2],
            Gather => vec![elem, self.choose(&[Elem::I32, Elem::I64])?],
            DsaBitcast if is_number && elem != Elem::I1 => {
                vec![self.choose_elem(|from| pointer_to(from).is_some() && from.bits() % 8 == 0)?]
            }
            Dot if matches!(elem, Elem::F32 | Elem::F16 | Elem::I32) => {
                let factor = if elem.is_int() { Elem::I8 } else { self.choose(&[elem, Elem::F16])? };
                vec![factor, factor, elem]
            }
            _ => return None,
        })
    }
}

/// Whether MLIR and Triton take this cast. The op table is more lenient about pointers.
fn casts(kind: OpKind, signature: Signature, from: Elem, to: Elem) -> bool {
    let pointers_fit = match kind {
        OpKind::ArithBitcast => !from.is_ptr() && !to.is_ptr(),
        OpKind::Bitcast => from.is_ptr() == to.is_ptr(),
        _ => true,
    };
    pointers_fit && signature.admits(&[from], to)
}

/// The operands with which a library function gives `result`. An unknown one is taken to keep its operands' type.
fn call_operands(attrs: &Attrs, result: Elem) -> Vec<Vec<Elem>> {
    let lists = |elem| [vec![elem], vec![elem; 2], vec![elem; 3], vec![elem, Elem::I32]];
    let known = |result: Elem| {
        let is_known = move |operands: &Vec<Elem>| {
            scalar::Operation::new(OpKind::ExternElementwise, attrs, operands, result).is_ok()
        };
        NUMBERS.into_iter().flat_map(lists).filter(is_known)
    };
    if NUMBERS.into_iter().any(|result| known(result).next().is_some()) {
        return known(result).collect();
    }
    if result.is_ptr() { Vec::new() } else { lists(result).into() }
}
