"""The measures of a word of text, by their definitions."""


def phrases(word):
    """Lempel and Ziv's definition, as it stands."""
    count = start = 0
    while start < len(word):
        end = start + 1
        while end < len(word) and word[start:end] in word[: end - 1]:
            end += 1
        count, start = count + 1, end
    return count


def period_of(word):
    return next((p for p in range(1, len(word) // 2 + 1) if word[p:] == word[:-p]), 0)
