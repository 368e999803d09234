"""The modules of the corpus: which kernel, with which types, tiles and options."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import gluon_kernels
import own_kernels as own
import triton
import triton.language as tl


@dataclass
class InVLLM:
    """A kernel, and the files of vLLM that define it and its helpers."""

    files: list[str]
    name: str


@dataclass
class Job:
    """One module. `types` maps a type to patterns of the arguments that have it; the others are i32."""

    name: str
    kernel: triton.JITFunction | InVLLM
    types: dict[str, str]
    constants: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)


def is_cdna(arch: str) -> bool:
    return arch.startswith("gfx9")


def fp8(arch: str) -> str | None:
    """The 8-bit float that the processor computes with."""
    return None if arch.startswith("gfx11") else "fp8e4b8" if arch == "gfx942" else "fp8e4nv"


def gemm(t: str, m: int, n: int, k: int, warps: int, nt: bool = True, out: str = "", tag: str = "", **options: int) -> Job:
    name = f"gemm-{t[:3] if 'fp8' in t else t}-{m}x{n}x{k}-w{warps}-{'nt' if nt else 'nn'}{tag}"
    return Job(
        name, own.gemm, {f"*{out or t}": "c", f"*{t}": "a b c"}, {"BM": m, "BN": n, "BK": k, "NT": nt}, dict(num_warps=warps, **options)
    )


def gemm_in_gluon(load: str) -> Job:
    constants = {"BM": 128, "BN": 128, "BK": 64, "NT": True, "TENSOR": load == "tensor"}
    return Job(f"gluon-{load}-gemm", gluon_kernels.gemm, {"*fp16": "a b c"}, constants)


def microscaled(format: str, tile: int) -> Job:
    return Job(f"mx-{format}", own.gemm_mx, {"*u8": "a b sa sb", "*fp32": "c"}, {"BM": tile, "BN": tile, "BK": 128, "FORMAT": format})


def attention(name: str, t: str, d: int, n: int, causal: bool, **options: int | str) -> Job:
    types = {f"*{t}": "q k v o", "*fp32": "lse", "fp32": "scale"}
    return Job(f"attn-{name}", own.attention, types, {"D": d, "BM": 128, "BN": n, "CAUSAL": causal}, options)


def own_products(arch: str) -> Iterator[Job]:
    yield gemm("fp16", 64, 64, 64, 4)
    yield gemm("fp16", 128, 128, 64, 4)
    yield gemm("fp16", 128, 128, 32, 4, nt=False)
    yield gemm("bf16", 256, 128, 64, 8)
    yield gemm("i8", 128, 128, 64, 4, out="i32")
    if is_cdna(arch):
        yield gemm("fp16", 256, 256, 64, 8, matrix_instr_nonkdim=16)
        yield gemm("bf16", 256, 256, 64, 8, nt=False)
        yield gemm("fp16", 256, 256, 64, 4)
        yield gemm("fp32", 128, 128, 32, 4)
    if arch == "gfx950":
        yield gemm("fp16", 256, 256, 64, 8, tag="-async")
    if arch.startswith("gfx125"):
        yield gemm("fp16", 256, 256, 64, 4)  # more than 256 VGPRs
        yield from (gemm_in_gluon(load) for load in ("async", "tensor"))
    if arch.startswith(("gfx950", "gfx125")):
        yield microscaled("e2m1", 64)
        yield microscaled("e4m3", 64)
    if f8 := fp8(arch):
        yield gemm(f8, 128, 128, 128, 4, out="fp16")
    yield Job("splitk", own.gemm_splitk, {"*fp16": "a b", "*fp32": "c"}, {"BM": 32, "BN": 64, "BK": 128, "SPLIT": 2})
    yield Job("grouped", own.gemm_grouped, {"*i64": "table"}, {"BM": 128, "BN": 128, "BK": 32})


def own_attention(arch: str) -> Iterator[Job]:
    cdna = is_cdna(arch)
    n, waves = (64, {"waves_per_eu": 2}) if cdna else (32, {"num_warps": 8})
    yield attention("fp16-d64", "fp16", 64, n, False, num_stages=1, **waves)
    yield attention("fp16-d128", "fp16", 128, n, False, num_stages=1, **waves)
    yield attention("bf16-d128-causal", "bf16", 128, n, True, num_stages=2, num_warps=4 if cdna else 8)
    if cdna:
        yield attention("fp16-d128-iglp", "fp16", 128, n, False, num_stages=2, schedule_hint="attention", **waves)
    types = {"*fp16": "q k v do dk dv", "*fp32": "lse delta", "fp32": "scale"}
    for d in 64, 128:
        yield Job(f"attnbwd-d{d}", own.attention_dkdv, types, {"D": d, "BM": 32, "BN": 128 if cdna else 64}, {"num_stages": 1})


def own_jobs(arch: str) -> Iterator[Job]:
    yield from own_products(arch)
    yield from own_attention(arch)
    if f8 := fp8(arch):
        yield Job("to-fp8", own.cast, {"*bf16": "x", f"*{f8}": "y", "fp32": "scale"}, {"B": 2048})
        yield Job("from-fp8", own.cast, {f"*{f8}": "x", "*bf16": "y", "fp32": "scale"}, {"B": 2048})
    yield Job("rmsnorm", own.rmsnorm, {"*bf16": "x w y"}, {"B": 4096})
    yield Job("swiglu", own.swiglu_dropout, {"*bf16": "g u y"}, {"B": 1024})
    yield Job("xent", own.cross_entropy, {"*bf16": "x", "*i32": "label", "*fp32": "loss"}, {"B": 8192}, {"num_warps": 8})


def v(
    name: str, files: str, kernel: str, types: dict[str, str], ones: str, options: dict[str, int] | None = None, /, **constants: Any
) -> Job:
    """A job from vLLM. `ones` names the arguments that are the constant 1."""
    paths = [f if f.startswith(("attention", "lora")) else "model_executor/layers/" + f for f in files.split()]
    return Job(name, InVLLM(paths, kernel), types, dict.fromkeys(ones.split(), 1) | constants, options or {})


def tiles(m: int, n: int, k: int) -> dict[str, int]:
    return {"BLOCK_SIZE_M": m, "BLOCK_SIZE_N": n, "BLOCK_SIZE_K": k}


def vllm_attention(arch: str) -> Iterator[Job]:
    cdna = is_cdna(arch)
    yield v(
        "flash",
        "attention/ops/triton_flash_attention",
        "attn_fwd",
        {
            "*bf16": "Q K V Out",
            "*fp32": "L",
            "*i32": "cu_seqlens_q cu_seqlens_k",
            "i64": r"stride_.[zhmn]",
            "fp32": "sm_scale ._scale ._descale dropout_p",
        },
        "stride_qk stride_kk stride_vn stride_on VARLEN IS_CAUSAL",
        {"num_stages": 1, "waves_per_eu": 2},
        bias=None,
        encoded_softmax=None,
        HQ=32,
        HK=8,
        ACTUAL_BLOCK_DMODEL=128,
        BLOCK_DMODEL=128,
        MAX_SEQLENS_Q=4096,
        MAX_SEQLENS_K=4096,
        BLOCK_M=128 if cdna else 32,
        BLOCK_N=64 if cdna else 32,
    )
    paged = {
        "*bf16": "output_ptr query_ptr key_cache_ptr value_cache_ptr",
        "*i32": "block_tables_ptr seq_lens_ptr query_start_len_ptr",
        "*fp32": "._scale .*_ptr",
        "fp32": "scale out_scale.* softcap",
        "i64": ".*stride.*",
    }
    heads = {"num_query_heads": 32, "num_queries_per_kv": 4, "HEAD_SIZE": 128, "HEAD_SIZE_PADDED": 128}
    unified = "attention/ops/triton_unified_attention"
    yield v(
        "unified2d",
        unified,
        "kernel_unified_attention_2d",
        paged,
        "stride_k_cache_3 stride_v_cache_3",
        BLOCK_SIZE=32,
        BLOCK_Q=16,
        BLOCK_M=64,
        **heads,
    )
    yield v(
        "unified3d",
        unified,
        "kernel_unified_attention_3d",
        paged,
        "stride_k_cache_3 stride_v_cache_3",
        BLOCK_SIZE=16,
        BLOCK_Q=4,
        BLOCK_M=16,
        NUM_SEGMENTS_PER_SEQ=16,
        **heads,
    )
    yield v(
        "paged",
        "attention/ops/chunked_prefill_paged_decode",
        "kernel_paged_attention_2d",
        paged,
        "stride_k_cache_4 stride_v_cache_3 filter_by_query_len",
        num_queries_per_kv_padded=16,
        BLOCK_SIZE=16,
        x=8,
        **heads,
    )
    yield v(
        "mla-decode",
        "attention/ops/triton_decode_attention",
        "_fwd_grouped_kernel_stage1",
        {"*bf16": "Q K_Buffer V_Buffer", "*i32": "Req_to_tokens B_Seqlen", "*fp32": "Att_Out", "fp32": "sm_scale"},
        "",
        {"num_stages": 1, "waves_per_eu": 1, "matrix_instr_nonkdim": 16},
        kv_group_num=16,
        q_head_num=16,
        BLOCK_DMODEL=512,
        BLOCK_DPE=64,
        BLOCK_DV=512,
        BLOCK_N=16,
        BLOCK_H=16,
        NUM_KV_SPLITS=4,
        PAGE_SIZE=16,
        Lk=576,
        Lv=512,
    )
    yield v(
        "prefill",
        "attention/ops/prefix_prefill",
        "_fwd_kernel",
        {"*fp16": "Q K V ._cache Out sink_ptr", "*i32": "B_.*", "*fp32": "._scale", "fp32": "sm_scale out_scale_inv"},
        "stride_qd stride_kd stride_vd stride_od stride_b_loc_s stride_k_cache_x stride_v_cache_bl num_unroll_cache num_unroll_request",
        {"num_stages": 1},
        x=8,
        stride_k_cache_bl=8,
        num_queries_per_kv=4,
        IN_PRECISION=None,
        BLOCK_M=128 if cdna else 64,
        BLOCK_N=64 if cdna else 32,
        BLOCK_DMODEL=128,
        BLOCK_DMODEL_PADDED=128,
        BLOCK_SIZE=16,
    )


def vllm_products(arch: str) -> Iterator[Job]:
    routing = {"*i32": "sorted_token_ids_ptr expert_ids_ptr num_tokens_post_padded_ptr", "*fp32": "topk_weights_ptr ._scale_ptr"}
    moe = {"GROUP_SIZE_M": 4, "top_k": 2, "compute_type": tl.bfloat16}
    unit = "stride_ak stride_bk stride_cn MUL_ROUTED_WEIGHT"
    yield v(
        "moe-bf16",
        "fused_moe/fused_moe",
        "fused_moe_kernel",
        routing | {"*bf16": ".*_ptr"},
        unit,
        {"num_warps": 8},
        **tiles(128, 128, 64),
        **moe,
    )
    yield v(
        "moe-int4",
        "fused_moe/fused_moe",
        "fused_moe_kernel_gptq_awq",
        routing | {"*u8": "b_ptr b_zp_ptr", "*bf16": ".*_ptr"},
        unit + " block_k_diviable use_int4_w4a16",
        N=4096,
        K=4096,
        group_size=128,
        **tiles(32, 64, 32),
        **moe,
    )
    block = dict(GROUP_SIZE_M=8, **tiles(64, 128, 128))
    if f8 := fp8(arch):
        yield v(
            "moe-fp8",
            "fused_moe/fused_moe",
            "fused_moe_kernel",
            routing | {f"*{f8}": "a_ptr b_ptr", "*bf16": ".*_ptr"},
            unit + " use_fp8_w8a8",
            group_n=128,
            group_k=128,
            **tiles(64, 128, 128),
            **moe,
        )
        yield v(
            "block-fp8",
            "quantization/utils/fp8_utils",
            "_w8a8_block_fp8_matmul",
            {f"*{f8}": "A B", "*bf16": "C", "*fp32": "As Bs"},
            "stride_ak stride_bk stride_cn stride_As_k stride_Bs_k",
            **block,
        )
        yield v(
            "quant-fp8",
            "quantization/utils/fp8_utils",
            "_per_token_group_quant_fp8",
            {"*bf16": "y_ptr", f"*{f8}": "y_q_ptr", "*fp32": "y_s_ptr", "fp32": "eps fp8_m.."},
            "",
            {"num_warps": 1},
            BLOCK=128,
        )
    yield v(
        "scaled-int8",
        "quantization/compressed_tensors/triton_scaled_mm",
        "scaled_mm_kernel",
        {"*i8": "a_ptr b_ptr", "*fp32": "scale_._ptr", "*fp16": "c_ptr bias_ptr"},
        "stride_ak stride_bk stride_cn",
        ACCUMULATOR_DTYPE=tl.int32,
        BLOCK_SIZE_SCALE_A=64,
        BLOCK_SIZE_SCALE_B=128,
        **tiles(64, 128, 128),
    )
    yield v(
        "awq",
        "quantization/awq_triton",
        "awq_gemm_kernel",
        {"*fp16": "a_ptr c_ptr scales_ptr", "*i32": "b_ptr zeros_ptr"},
        "SPLIT_K",
        **tiles(32, 32, 32),
    )
    yield v(
        "lora-shrink",
        "lora/ops/triton_ops/kernel_utils lora/ops/triton_ops/lora_shrink_op",
        "_lora_shrink_kernel",
        {"*bf16": "input_ptr lora_ptr", "*fp32": "out_ptr", "*i32": "token_.* num_tokens.* lora_token.* lora_ids", "fp32": "scaling"},
        "input_d1_stride lora_d2_stride output_d2_stride EVEN_K SLICE_NUM",
        BLOCK_M=32,
        BLOCK_N=16,
        BLOCK_K=256,
        SPLIT_K=8,
    )


GATED = {"*bf16": "q k v w u v_new h o beta A", "*fp32": "g h0 ht", "*i32": "cu_seqlens chunk_.*", "fp32": "scale"}
DELTA = {"H": 16, "Hg": 16, "K": 128, "V": 128, "BT": 64}


def delta_state(bv: int, **options: int) -> Job:
    return v(
        "gdn-h",
        "fla/ops/op fla/ops/chunk_delta_h",
        "chunk_gated_delta_rule_fwd_kernel_h_blockdim64",
        GATED,
        "USE_G STORE_FINAL_STATE SAVE_NEW_VALUE",
        options,
        BV=bv,
        **DELTA,
    )


def delta_output(tile: int, **options: int) -> Job:
    return v("gdn-o", "fla/ops/op fla/ops/chunk_o", "chunk_fwd_kernel_o", GATED, "USE_G", options, BK=tile, BV=tile, **DELTA)


def vllm_jobs(arch: str) -> Iterator[Job]:
    yield from vllm_attention(arch)
    yield from vllm_products(arch)
    yield v(
        "mamba-scan",
        "mamba/ops/ssd_chunk_scan",
        "_chunk_scan_fwd_kernel",
        {"*i32": "seq_idx_ptr chunk_.*_ptr", "*fp32": "cb_ptr dt_ptr dA_cumsum_ptr", "*bf16": ".*_ptr"},
        "stride_cb_csize_k stride_x_hdim stride_out_hdim stride_dt_csize stride_dA_cs_csize stride_C_dstate stride_states_dstate "
        "IS_CAUSAL HAS_D IS_TRITON_22",
        BLOCK_SIZE_DSTATE=128,
        **tiles(64, 64, 32),
    )
    yield v(
        "mamba-state",
        "mamba/ops/ssd_chunk_state",
        "_chunk_state_fwd_kernel",
        {"*bf16": "x_ptr b_ptr", "*i32": "seq_idx_ptr", "*fp32": ".*_ptr"},
        "stride_x_hdim stride_b_dstate stride_states_dstate stride_dt_csize stride_dA_cs_csize",
        **tiles(64, 128, 32),
    )
    yield delta_state(32)
    yield delta_output(64)
    yield v(
        "gated-norm",
        "mamba/ops/layernorm_gated",
        "_layer_norm_fwd_1pass_kernel",
        {"*bf16": "X Y W B Z", "*fp32": "Mean Rstd", "fp32": "eps"},
        "HAS_BIAS HAS_Z NORM_BEFORE_GATE",
        {"num_warps": 8},
        BLOCK_N=4096,
    )


def heavy_jobs(arch: str) -> Iterator[Job]:
    """The corners of autotuning spaces, where users wait longest for LLVM."""
    yield delta_state(64, num_warps=2, num_stages=4)
    yield delta_output(128, num_warps=2, num_stages=4)
    yield gemm("fp16", 256, 256, 64, 2)
    yield gemm("fp32", 128, 128, 32, 4, nt=False)
    if not is_cdna(arch):
        yield microscaled("e4m3", 128)
    yield attention("d256", "bf16", 256, 64, True, num_warps=2, num_stages=1)


def jobs(set_name: str, arch: str) -> Iterator[Job]:
    for job in {"own": own_jobs, "vllm": vllm_jobs, "heavy": heavy_jobs}[set_name](arch):
        if not (arch.startswith("gfx125") and "*i8" in job.types):  # see cdna5.DEPTHS; without WMMA, llc takes minutes
            yield replace(job, name=f"{set_name}-{job.name}")
