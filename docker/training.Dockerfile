# For training:  docker build -f docker/training.Dockerfile -t evolvenav-training .
# PyPI's PyTorch brings CUDA and NCCL with it, so the host needs only NVIDIA's driver.
FROM python:3.11-slim-bookworm

RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[labels]" \
    && python -m spacy download en_core_web_sm

RUN useradd --uid 10001 --create-home evolvenav
USER 10001
WORKDIR /home/evolvenav
CMD ["evolvenav", "train", "--help"]
