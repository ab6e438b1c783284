// The OpenCL C 1.2 definitions of the macros that gpu/kernels uses. The host defines the fields of Kernel.

typedef float2 vec2;
typedef float4 vec4;
typedef uint4 uvec4;
#define vec4(x, y, z, w) (float4)(x, y, z, w)
#define uvec4(x, y, z, w) (uint4)(x, y, z, w)
#define vec2(x, y) (float2)(x, y)
#define CONSTANT(name, value) enum { name = value };

#define BINDINGS __kernel __attribute__((reqd_work_group_size(kThreads, 1, 1))) void entry(
#define READS(index, name) __global const uint4* name,
#define WRITES(index, name) __global uint4* name,
#define PARAMETERS(Type) const struct Type p) {
#define SHARED(Type, name, size) __local Type name[size];
#define MAIN
#define END }

#define LOCAL_ID ((int)get_local_id(0))
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))
#define GROUP_Z ((int)get_group_id(2))
#define GROUPS_Y ((int)get_num_groups(1))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#define LOOP _Pragma("unroll 1")

#define load_word(name, index) ((__global const uint*)name)[index]
#define load_quad(name, index) name[index]
#define store_word(name, index, value) ((__global uint*)name)[index] = value
#define store_quad(name, index, value) name[index] = value

#define splat(value) (float4)(value)
#define magnitude fabs
#define to_int as_int
#define to_float convert_float
#define float_from_bits as_float
#define floats_from_bits as_float4
#define bits_of_float as_uint
#define bits_of_floats as_uint4
#define pack_unit_bytes(values) as_uint(convert_char4_sat_rte(127.0f * (values)))
#define unpack_bytes(bytes) convert_float4(as_char4(bytes))

uint pack_halves(float2 values) {
  uint bits;
  vstore_half2(values, 0, (half*)&bits);
  return bits;
}
float2 unpack_halves(uint bits) { return vload_half2(0, (const half*)&bits); }
