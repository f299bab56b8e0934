"""What each issuer of OIDC tokens calls the job, its owner and its repository."""

from typing import Literal, NamedTuple
from urllib.parse import urlsplit

ProviderName = Literal["github", "gitlab", "kubernetes", "other"]


class Provider(NamedTuple):
    issuer: str | None = None
    """That of the hosted service."""
    job: tuple[str, ...] = ()
    """The claims that together tell one job from every other."""
    finer: tuple[str, ...] = ()
    """More of them, which older releases leave out."""
    owners: tuple[str, ...] = ()
    """Anyone can get a token from this issuer, so a rule must hold one of these to an owner."""
    repository: str | None = None


PROVIDERS: dict[ProviderName, Provider] = {
    "github": Provider(
        "https://token.actions.githubusercontent.com",
        job=("repository", "run_id", "run_attempt"),
        finer=("check_run_id",),
        # Not `job_workflow_ref`: a stranger may call a public reusable workflow.
        owners=(
            *("repository", "repository_id", "repository_owner", "repository_owner_id"),
            *("enterprise", "enterprise_id", "workflow_ref", "sub"),
        ),
        repository="repository",
    ),
    "gitlab": Provider(
        "https://gitlab.com",
        job=("project_path", "job_id"),
        owners=("project_path", "project_id", "namespace_path", "namespace_id", "sub"),
        repository="project_path",
    ),
    "kubernetes": Provider(
        job=("kubernetes.io/namespace", "kubernetes.io/pod/name", "kubernetes.io/pod/uid")
    ),
    "other": Provider(),
}


def forge_of(issuer: str) -> str:
    """The host in the remotes of the repositories whose jobs an issuer vouches for."""
    host = (urlsplit(issuer).hostname or "").removeprefix("token.actions.")
    return "github.com" if host == "githubusercontent.com" else host
