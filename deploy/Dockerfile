# From the repository's root: docker build -f deploy/Dockerfile -t bilstm-attn .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /venv && /venv/bin/pip install --no-cache-dir /source/deploy

FROM python:3.11-slim
COPY --from=build /venv /venv
USER nobody
EXPOSE 8000
ENTRYPOINT ["/venv/bin/bilstm-attn"]
CMD ["serve", "--host", "0.0.0.0"]
