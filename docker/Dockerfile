# One image, for the backend and for the frontend.
FROM python:3.11-slim-bookworm

# PyPI's PyTorch runs with or without a GPU. Naming PyTorch's index of CPU builds here saves several gigabytes.
ARG PIP_EXTRA_INDEX_URL=""
RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres]"

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home evolvenav \
    && install --directory --owner evolvenav /data /cache /key
USER 10001
ENV XDG_DATA_HOME=/data XDG_CACHE_HOME=/cache HF_HOME=/cache/huggingface
ENTRYPOINT ["evolvenav"]
