"""Models, text engines and their jobs."""

from __future__ import annotations

from pensieve.client.calls.base import Calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from pensieve.client.calls.base import Json, StrPath


class Models(Calls):
    def models(self) -> Json:
        """List the search models, and say how far the vectors have got."""
        return self._get("/models")

    def use_model(self, model: str, *, name: str = "", key: str | None = None) -> Json:
        """Search by meaning with a listed model, a folder or a URL, which takes the other two."""
        return self._call("POST", "/models/use", {"model": model, "name": name, "key": key})

    def remove_model(self, model: str, *, name: str = "") -> Json:
        return self._call("POST", "/models/remove", {"model": model, "name": name})

    def work(self) -> Json:
        """Say which engine writes summaries, and how many jobs wait."""
        return self._get("/work")

    def use_engine(
        self,
        engine: str,
        target: str = "",
        *,
        model: str = "",
        key: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Json:
        """`target` is a template or a command for `cli`, and a URL for `server`.

        `environment` replaces the variables that are kept for that command, such as its key.
        """
        variables = None if environment is None else dict(environment)
        chosen = {"engine": engine, "target": target, "model": model, "key": key}
        return self._call("POST", "/work/use", {**chosen, "environment": variables})

    def run_work(self, *, again: bool = False) -> Json:
        """Start the engine on every open job. `work()["busy"]` is true until it has finished.

        `again` first deletes every summary.
        """
        return self._call("POST", "/work/run", {"again": again})

    def pending_work(
        self, *, limit: int = 3, scope: str | None = None, cwd: StrPath | None = None
    ) -> Json:
        """Return `{"jobs": [{"id", "kind", "prompt"}], "total"}`."""
        return self._get("/work/pending", limit=limit, **self._where(scope, cwd))

    def submit_work(
        self, id: str, answer: str, *, scope: str | None = None, cwd: StrPath | None = None
    ) -> Json:
        """`accepted` is false if another answer came first."""
        answered = {"id": id, "answer": answer, **self._where(scope, cwd)}
        return self._call("POST", "/work/submit", answered)
