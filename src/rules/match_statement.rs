//! Matches the patterns that name statements, their blocks and their results.

use smallvec::{SmallVec, smallvec};

use super::Datum;
use super::matcher::{Matcher, head_admits};
use crate::egraph::{Id, Symbol};
use crate::ir::OpKind;
use crate::pattern::{Form, Key, OpPattern, Pattern};

/// Whether a pattern stands for one result of a statement, and not for all that the statement does.
fn names_a_result(pattern: &OpPattern) -> bool {
    let is_block = |part: &Pattern| part.top().is_some_and(|top| top.head.is(Form::Do));
    pattern.states(Key::Result)
        || matches!(pattern.head.kinds(), [OpKind::For | OpKind::If])
            && !pattern.args.first.last().is_some_and(is_block)
}

impl<'a> Matcher<'a> {
    pub fn root(&mut self, pattern: &'a OpPattern) {
        let root = self.current.root;
        match self.graph.view(root) {
            _ if pattern.head.is(Form::Do) => self.run_of_statements(pattern, root),
            Some(view) if names_a_result(pattern) => {
                for result in 0..view.results.len() {
                    self.current.result = Some(result);
                    self.statement(pattern, root, Some(result));
                }
            }
            Some(_) => self.statement(pattern, root, None),
            None => self.node(pattern, root),
        }
    }

    /// `(do A B)`, where `last` is the statement for `B`.
    fn run_of_statements(&mut self, pattern: &'a OpPattern, last: Id) {
        let graph = self.graph;
        let previous = |&statement: &Id| {
            let before = graph.node(statement).gate;
            graph.last_at.get(&before).copied().filter(|_| graph.follows_directly.contains(&before))
        };
        let run = std::iter::successors(Some(last), previous).take(pattern.args.first.len());
        let mut run: SmallVec<[Datum; 4]> = run.map(Datum::Term).collect();
        run.reverse();
        self.within(last, |matcher| matcher.sequence(&pattern.args, &run));
    }

    fn within(&mut self, node: Id, go_on: impl FnOnce(&mut Self)) {
        self.current.nodes.push((node, false));
        go_on(self);
        self.current.nodes.pop();
    }

    pub fn result_of_statement(&mut self, pattern: &'a OpPattern, leaf: Id) {
        let graph = self.graph;
        let is_asked_for = matches!(pattern.head, crate::pattern::Head::Form(form) if form.is_statement());
        if (is_asked_for || pattern.states(Key::Body))
            && let Some((view, leaf)) = graph.owner(leaf)
            && let Some(result) = view.results.iter().position(|&result| result == leaf)
        {
            if names_a_result(pattern) {
                self.statement(pattern, view.node, Some(result));
            } else if view.results.len() == 1 && !matches!(pattern.head.kinds(), [OpKind::For | OpKind::If]) {
                self.statement(pattern, view.node, None);
            }
        }
    }

    pub fn statement(&mut self, pattern: &'a OpPattern, node: Id, result: Option<usize>) {
        let (graph, goals) = (self.graph, self.goals.len());
        let operator = graph.operator(node);
        if !head_admits(&pattern.head, operator.symbol) || names_a_result(pattern) != result.is_some() {
            return;
        }
        let Some((args, views)) = self.statement_args(pattern, node, result) else { return };
        let key_goal = |(key, wanted): &'a (Key, Pattern)| {
            let datum = match key {
                Key::Result => Datum::Int(result? as i64),
                Key::Body => Datum::Term(graph.view(node)?.blocks.first()?.node),
                Key::View => views.iter().cloned().collect(),
                _ => Datum::of_key(operator, *key)?,
            };
            Some((wanted, datum))
        };
        self.goals.extend(pattern.keys.iter().map_while(key_goal));
        if self.goals.len() == goals + pattern.keys.len() {
            self.within(node, |matcher| matcher.sequence(&pattern.args, &args));
        }
        self.goals.truncate(goals);
    }

    /// Its arguments as the pattern writes them, and the views through which it reads a store.
    fn statement_args(
        &self,
        pattern: &OpPattern,
        node: Id,
        result: Option<usize>,
    ) -> Option<(SmallVec<[Datum; 4]>, Vec<Datum>)> {
        let graph = self.graph;
        let term = |&class: &Id| Datum::Term(graph.resolve(class));
        let (children, blocks) = (&graph.node(node).children, graph.view(node).map_or(&[][..], |view| &view.blocks));
        let kind = graph.operator(node).kind()?;
        let mut args: SmallVec<[Datum; 4]> = match (kind, blocks, result) {
            (OpKind::For, [body], _) => {
                let carried = |result: usize| {
                    [body.args[result + 1], children[result + 3], body.yields[result]].iter().map(term).collect()
                };
                let header = body.args[..1].iter().chain(&children[..3]).map(term);
                header.chain([result.map_or(Datum::Term(body.node), carried)]).collect()
            }
            (OpKind::If, [a, b], None) => smallvec![term(&children[0]), term(&a.node), term(&b.node)],
            (OpKind::If, [a, b], Some(result)) => {
                [children[0], a.yields[result], b.yields[result]].iter().map(term).collect()
            }
            (OpKind::If, ..) => return None,
            (OpKind::Reduce | OpKind::Scan, ..) if !pattern.states(Key::Body) => return None,
            _ => self.args(pattern, node)?,
        };
        let store = children.first().filter(|&&first| matches!(graph.operator(first).symbol, Symbol::Statement(..)));
        let views: Vec<Datum> = if kind == OpKind::LocalLoad { args.drain(1..).collect() } else { Vec::new() };
        match store {
            None if pattern.reads_a_store() => return None,
            None => {}
            Some(_) if pattern.reads_a_store() => (views.is_empty() || pattern.states(Key::View)).then_some(())?,
            // The rules for global loads must not move or respell a read of local memory.
            Some(_) if kind == OpKind::Load => return None,
            Some(&store) => {
                args[0] = views.last().cloned().unwrap_or_else(|| term(&graph.node(store).children[1]));
                return Some((args, Vec::new()));
            }
        }
        Some((args, views))
    }

    /// A `do` matches a block, and a `lambda` the body of a reduce or a scan.
    pub fn block(&mut self, pattern: &'a OpPattern, node: Id) {
        let graph = self.graph;
        let Some(block) = graph.block(node) else { return };
        let terms = |classes: &[Id]| classes.iter().map(|&class| Datum::Term(graph.resolve(class))).collect::<Datum>();
        if pattern.head.is(Form::Lambda) {
            let value =
                if let [only] = block.yields[..] { Datum::Term(graph.resolve(only)) } else { terms(&block.yields) };
            if block.statements.as_ref().is_some_and(Vec::is_empty) {
                self.sequence(&pattern.args, &[terms(&block.args), value]);
            }
        } else if let (true, [Pattern::Var(..) | Pattern::Any]) = (pattern.head.is(Form::Do), &pattern.args.first[..]) {
            self.sequence(&pattern.args, &[Datum::Term(node)]);
        } else if pattern.head.is(Form::Do)
            && block.yields.is_empty()
            && let Some(statements) = &block.statements
        {
            self.sequence(&pattern.args, &statements.iter().copied().map(Datum::Term).collect::<Vec<_>>());
        }
    }
}
