"""`verify`: which entries are no longer true, and the evidence for that.

`examining` puts each entry through every check. Each gives a `Conclusion`, and the worst is the entry's verdict.

    stale                   stale/          a later log overtakes one of its claims
    stale, supported        conversations/  the same rules, on what the user said
    broken                  project/        it names a path, symbol or script that the project has lost
    unsupported, supported  sources         `text/support/` compares it with its evidence, as it does for `blame`
    untrusted               untrusted/      it gives an order that only a tool's result or marked text supports
    aged                    ageing          dates and wording alone

A finding is certain only if it carries a correction. Conversations never give one, and only an `Examiner` that has
`UserStatements` reads them, so a job that changes memory unasked goes without. `checked` keeps the findings that
a person has dismissed.

`lines`, `days` and `mood` read English and Chinese for all the checks.
"""
