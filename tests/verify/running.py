from dpexact.language.documents import read_document
from dpexact.model.text import text
from dpexact.verify.run import check_documents


def results(*sources):
    documents = [read_document(s, f"{i}.dp", markdown=False) for i, s in enumerate(sources)]
    return list(check_documents(documents))


def statuses(source):
    return [result.verdict.status for result in results(source)]


def verdict(source):
    """That of the last step."""
    return results(source)[-1].verdict


def spelled(values):
    return {text(key): text(value) for key, value in values.items()}
