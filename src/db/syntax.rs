//! Just enough of SQLite's syntax to tell what `changes()` will count after a user's SQL.

/// Says why the count of changed rows that follows `sql` would not be the count of all that it changed.
pub fn check_countable(sql: &str) -> Result<(), &'static str> {
    let tokens = outer_tokens(sql);
    let mut statements = tokens.split(|token| *token == ";").filter(|statement| !statement.is_empty());
    if !statements.next().is_some_and(is_write) {
        return Err("expect_changes needs an INSERT, UPDATE or DELETE");
    }
    statements.next().map_or(Ok(()), |_| Err("expect_changes counts one statement, and sql holds several"))
}

fn is_write(statement: &[&str]) -> bool {
    let is = |token: &str, words: &[&str]| words.iter().any(|word| token.eq_ignore_ascii_case(word));
    let verb = match statement.first() {
        // Within a WITH clause, only AS or a comma follows a bracket.
        Some(first) if is(first, &["with"]) => {
            let mut pairs = statement.iter().zip(statement.iter().skip(1));
            pairs.find(|(before, token)| **before == ")" && !is(token, &["as", ","])).map(|(_, token)| token)
        }
        first => first,
    };
    verb.is_some_and(|verb| is(verb, &["insert", "update", "delete", "replace"]))
}

/// The words and marks outside comments, quotes and brackets. A pair of brackets leaves its `)`.
fn outer_tokens(sql: &str) -> Vec<&str> {
    const SKIPPED: [(&str, &str); 6] = [("--", "\n"), ("/*", "*/"), ("'", "'"), ("\"", "\""), ("`", "`"), ("[", "]")];
    let (mut tokens, mut depth, mut rest) = (Vec::new(), 0_usize, sql.trim_start());
    while let Some(first) = rest.chars().next() {
        if let Some((inside, end)) = SKIPPED.iter().find_map(|(start, end)| Some((rest.strip_prefix(start)?, end))) {
            rest = inside.split_once(end).unwrap_or_default().1.trim_start();
            continue;
        }
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at_checked(word.max(first.len_utf8())).unwrap_or_default();
        match token {
            "(" => depth = depth.saturating_add(1),
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        tokens.extend((depth == 0).then_some(token));
        rest = after.trim_start();
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::check_countable;

    #[test]
    fn one_write_can_be_counted_whatever_its_quotes_and_comments_hold() {
        for sql in [
            "/* a; b */ -- c\n update t SET é = 'it''s; (' WHERE \"a;\" = [b;] + `c;`; ; -- done",
            "WITH RECURSIVE a (i) AS (SELECT (1)), b AS NOT MATERIALIZED (SELECT ')')DELETE FROM t",
            "REPLACE INTO t SELECT 1",
        ] {
            assert_eq!(check_countable(sql), Ok(()), "{sql}");
        }
    }

    #[test]
    fn a_read_or_a_second_statement_cannot_be_counted() {
        for (sql, cause) in [
            ("WITH a AS (SELECT 1) SELECT replace('a', 'b', 'c') FROM a", "needs an INSERT"),
            ("WITH replace (i) AS (SELECT 1) VALUES (1)", "needs an INSERT"),
            ("-- DELETE FROM t", "needs an INSERT"),
            ("DELETE FROM t; DELETE FROM u", "several"),
        ] {
            assert!(check_countable(sql).unwrap_err().contains(cause), "{sql}");
        }
    }
}
