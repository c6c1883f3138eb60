"""A tiny tagger, and PDF and Word files, all made on the spot."""

import io
import json
import string
from types import SimpleNamespace

import docx
import numpy as np

from coref_spark.pretrained import loading
from coref_spark.pretrained.transformer import FAMILIES

LABELS, PLACES, ORDINARY = ["O", "I-PER", "I-LOC"], ["Oslo", "Lagos"], ["The", "Then", "In", "It", "He", "She", "Ms"]
CHARACTERS = [*string.ascii_letters, *string.digits, *string.punctuation]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *PLACES, *ORDINARY, *CHARACTERS, *(f"##{one}" for one in CHARACTERS)]
WIDTH = 4


def embeddings():
    """Each piece's is the direction of its label."""
    labels = [2 if piece in PLACES else int(piece in [*string.ascii_uppercase]) for piece in PIECES]
    return np.eye(WIDTH, dtype=np.float32)[labels]


def tiny_tagger(folder):
    """A BERT whose one layer changes nothing. A run of capitalised words is a person, unless it is one of PLACES."""
    from safetensors.numpy import save_file

    family, weights = FAMILIES["bert"], {"classifier.weight": np.eye(3, WIDTH), "classifier.bias": np.zeros(3)}
    weights["bert.embeddings.word_embeddings.weight"] = embeddings()
    weights["bert.embeddings.position_embeddings.weight"] = np.zeros((64, WIDTH))
    for part in ["embeddings.LayerNorm", *(f"{family.layer}.0.{part}" for part in family.parts.split())]:
        weights[f"bert.{part}.weight"] = np.ones(WIDTH) if "Norm" in part else np.zeros((WIDTH, WIDTH))
        weights[f"bert.{part}.bias"] = np.zeros(WIDTH)
    folder.mkdir(parents=True, exist_ok=True)
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    sizes = {"num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 64}
    config = {"model_type": "bert", "hidden_act": "gelu", "id2label": dict(enumerate(LABELS)), **sizes}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n")
    return folder


def tiny_hub(root, monkeypatch):
    """In this process, every model's name then stands for the tiny tagger, at the commit `main` unless one is given."""

    def download(model, revision, allow_patterns):
        hub.fetched.add(commit := revision or hub.main)
        return str(root / commit if (root / commit).exists() else tiny_tagger(root / commit))

    hub = SimpleNamespace(folder=root, main="first", fetched=set())
    tiny_tagger(root / hub.main)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr(loading, "_loaded", {})
    return hub


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def pdf(*pages, encrypted=False):
    """Each page is its text, or None for a picture. No password opens an encrypted one."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    for page in pages:
        lines = " ".join(f"({line}) Tj T*" for line in (page or "").splitlines())
        picture = "500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI"
        content = picture if page is None else f"BT /F 9 Tf 12 TL 40 750 Td {lines} ET"
        place = f"/Parent 2 0 R /MediaBox [0 0 612 792] /Resources {font} /Contents {len(objects) + 2} 0 R"
        objects += [f"<< /Type /Page {place} >>", f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"]
    body, offsets = "%PDF-1.4\n", []
    for number, one in enumerate(objects, 1):
        offsets.append(f"{len(body):010} 00000 n \n")
        body += f"{number} 0 obj\n{one}\nendobj\n"
    lock = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{''.join(offsets)}"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock * encrypted} >>"
    return f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode("latin-1")


def word(*paragraphs, edit=lambda document: None):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    edit(document)
    document.save(content := io.BytesIO())
    return content.getvalue()
