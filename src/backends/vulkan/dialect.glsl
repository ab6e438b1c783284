// The GLSL definitions of the macros that gpu/kernels uses.

#extension GL_EXT_control_flow_attributes : require
#if defined(HALF) || defined(MATRICES)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#if defined(MATRICES)
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#endif
#if defined(BYTES)
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#endif
#if defined(DOT)
// OpSDot on packed int8 values. Only the newest compilers have a built-in function for it.
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int signed_dot(uint a, uint b, spirv_literal int format);
#define dot_bytes(a, b) signed_dot(a, b, 0)
#endif

layout(local_size_x_id = 6) in;
layout(constant_id = 0) const int kThreads = 64;
layout(constant_id = 1) const int kOwnRows = 4;
layout(constant_id = 2) const int kPacks = 0;
// The shape of a cooperative matrix product.
layout(constant_id = 3) const int kM = 16;
layout(constant_id = 4) const int kN = 16;
layout(constant_id = 5) const int kK = 16;
layout(constant_id = 7) const int kColumns = 64;
#define CONSTANT(name, value) const int name = value;

#define BINDINGS
#define BUFFER(index, name, access)                                                  \
  layout(binding = index) access buffer name##_as_words { uint name##_words[]; }; \
  layout(binding = index) access buffer name##_as_quads { uvec4 name##_quads[]; };
#define READS(index, name) BUFFER(index, name, readonly)
#define WRITES(index, name) BUFFER(index, name, writeonly)
#define PARAMETERS(Type) layout(binding = 8) uniform Parameters { Type p; };
#define SHARED(Type, name, size) shared Type name[size];
#define MAIN void main() {
#define END }

#define LOCAL_ID int(gl_LocalInvocationID.x)
#define GROUP_X int(gl_WorkGroupID.x)
#define GROUP_Y int(gl_WorkGroupID.y)
#define GROUP_Z int(gl_WorkGroupID.z)
#define GROUPS_Y int(gl_NumWorkGroups.y)
#define BARRIER barrier()
#define UNROLL [[unroll]]
#define LOOP [[dont_unroll]]

#define load_word(name, index) name##_words[index]
#define load_quad(name, index) name##_quads[index]
#define store_word(name, index, value) name##_words[index] = value
#define store_quad(name, index, value) name##_quads[index] = value

#define splat vec4
#define magnitude abs
#define to_int int
#define to_float float
#define float_from_bits uintBitsToFloat
#define floats_from_bits uintBitsToFloat
#define bits_of_float floatBitsToUint
#define bits_of_floats floatBitsToUint
#define pack_halves packHalf2x16
#define unpack_halves unpackHalf2x16
#define pack_unit_bytes packSnorm4x8

vec4 unpack_bytes(uint bytes) {
  const int own = int(bytes);
  return vec4(bitfieldExtract(own, 0, 8), bitfieldExtract(own, 8, 8), bitfieldExtract(own, 16, 8), own >> 24);
}
