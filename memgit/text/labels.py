"""The labels that mark a remark as worth keeping, in lower case and in the major languages."""


def _listed(*lines: str) -> tuple[str, ...]:
    return tuple(label for line in lines for label in line.split(", "))


FOREIGN_LESSONS = _listed(
    "教訓, 教训, 经验教训, 經驗教訓, 心得, 记住, 記住, 学び, 学んだこと, 覚えておくこと, 교훈, 배운 점, 기억할 것",
    "lección, lecciones, lección aprendida, lecciones aprendidas, aprendizaje, recordar, recuerda",
    "lição, lições, lição aprendida, lições aprendidas, aprendizado, aprendizagem, lembrar",
    "leçon, leçon apprise, leçons apprises, enseignement, à retenir, lezione, lezione appresa, lezioni apprese",
    "da ricordare, lektion, lehre, erkenntnis, erkenntnisse, gelernt, merke, geleerde les, lekcja, wniosek, wnioski",
    "урок, уроки, запомнить, висновок, çıkarılan ders, pelajaran, bài học, الدرس المستفاد, درس, לקח, सबक, सीख",
)
"""These only ask to be remembered, as "Lesson" does."""
FOREIGN_INCIDENTS = _listed(
    "根本原因, 根因, 变通方法, 變通方法, 回避策, 근본 원인, 우회 방법, causa raíz, causa raiz, solución temporal",
    "solução de contorno, cause racine, contournement, causa principale, grundursache, первопричина, обходной путь",
)
"""These are about one incident, as "Root cause" and "Workaround" are."""
FOREIGN_PITFALLS = _listed(
    "踩坑, 陷阱, 落とし穴, ハマりどころ, 함정", "armadilha, pegadinha, piège, stolperfalle, fallstrick"
)
FOREIGN_DECISIONS = _listed(
    "決定, 决定, 決策, 决策, 決定事項, 决定事项, 결정, 결정 사항, 결정사항",
    "decisión, decisiones, decidido, decisão, decisões",
    "décision, décidé, decisione, decisioni, deciso, entscheidung, entscheidungen, entschieden, beschluss, besluit",
    "beslissing, decyzja, решение, решено, рішення, karar, keputusan, quyết định, قرار, القرار, تصمیم, החלטה, निर्णय",
)
FOREIGN_REMARKS = FOREIGN_LESSONS + FOREIGN_INCIDENTS + FOREIGN_PITFALLS + FOREIGN_DECISIONS
