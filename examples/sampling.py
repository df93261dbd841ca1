"""Top-k and top-p sampling from a language model's logits, compiled by torch into one graph."""

import torch

import array_select as sel


@torch.compile(fullgraph=True)  # type: ignore[untyped-decorator]
def sample(
    logits: torch.Tensor, k: torch.Tensor, p: torch.Tensor, noise: torch.Tensor
) -> torch.Tensor:
    """One token for each row, which has its own k and p.

    The greatest logit after Gumbel noise is a draw from the softmax. Ties go to the lowest token on
    every device, so the same noise gives the same tokens.
    """
    return sel.argmax(sel.keep_top(logits, k=k, p=p) + noise, axis=-1)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    logits = 3 * torch.randn(4, 131072)
    logits[3, torch.rand(131072) < 0.9998] = -torch.inf  # a grammar allows few tokens here
    k, p = torch.tensor([1, 50, 131072, 50]), torch.tensor([1.0, 1.0, 0.9, 0.9])
    noise = -torch.empty_like(logits).exponential_().log()

    logits, k, p, noise = (tensor.to(device) for tensor in (logits, k, p, noise))
    tokens = sample(logits, k, p, noise)
    allowed = sel.keep_top(logits, k=k, p=p).isfinite()
    print("candidates:", allowed.sum(-1).tolist())
    print("tokens:", tokens.tolist())
    print("all allowed:", bool(allowed[range(4), tokens].all()))


if __name__ == "__main__":
    main()
