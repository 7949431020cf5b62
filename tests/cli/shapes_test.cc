#include <gmock/gmock.h>

#include "common/formats/shape.h"
#include "common/formats/shape_list.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

using ::testing::HasSubstr;

std::string One(const std::string& text) {
  const absl::StatusOr<v1::Shape> shape = formats::ParseShape(text);
  return shape.ok() ? report::ShapeText(*shape) : std::string(shape.status().message());
}

std::string List(const std::string& text) {
  const auto shapes = formats::ParseShapeList("list", text);
  if (!shapes.ok()) return std::string(shapes.status().message());
  std::string result;
  for (const v1::Shape& shape : *shapes) result += report::ShapeText(shape) + " ";
  return result;
}

TEST(Shape, AsPeopleTypeIt) {
  for (const char* text :
       {"4096x256x64", "4096×256×64", "4096,256,64", "4096X256X64", " 4096 x 256 x 64 ", "4096 256 64",
        "4096*256*64", "(4096, 256, 64)", "[4096, 256, 64]", "4096;256;64;", "4,096x256x64x1",
        "4096.0,256.0,64.0", "K=64 m=4096 n=256", "- {M: 4096, N: 256, K: 64}", "- 4096x256x64"}) {
    EXPECT_EQ(One(text), "4096x256x64") << text;
  }
  EXPECT_EQ(One("70x45x0x2"), "70x45x0x2");
}

TEST(Shape, TensilePutsTheBatchAheadOfK) {
  EXPECT_EQ(One("- Exact: [70, 45, 2, 100]"), "70x45x100x2");
  EXPECT_EQ(One("- Exact: [70, 45, 2, 100, 70, 70, 70, 100]"), "70x45x100x2");
  EXPECT_EQ(One("- Exact: [70, 45, 100]"), "70x45x100");
}

TEST(Shape, SizesMayHaveAnyNames) {
  for (const char* text : {"seq=300,heads=2", "seq = 300; heads = 2", "- {seq: 300, heads: 2}"})
    EXPECT_EQ(One(text), "seq=300,heads=2") << text;
  EXPECT_EQ(One("M=1 N=2 K=3 topk=4"), "M=1,N=2,K=3,topk=4");
  EXPECT_EQ(One("batch=2 n=5"), "batch=2,n=5");
  EXPECT_THAT(One("seq=1,seq=2"), HasSubstr("seq needs exactly one value"));
  EXPECT_THAT(One("seq=1,heads"), HasSubstr("heads needs exactly one value"));
  EXPECT_THAT(One("seq=1.5"), HasSubstr("not a whole number"));
  EXPECT_THAT(One("kv-heads=2"), HasSubstr("not the name of a size"));
}

TEST(Shape, RefusalsNameTheCause) {
  EXPECT_THAT(One("256x256"), HasSubstr("expected MxNxK"));
  EXPECT_THAT(One("1x2x3x4x5"), HasSubstr("expected MxNxK"));
  EXPECT_THAT(One("256,,64,2"), HasSubstr("N is missing"));
  EXPECT_THAT(One("0x256x64"), HasSubstr("M must be at least 1"));
  EXPECT_THAT(One("8x8x8x0"), HasSubstr("the batch must be at least 1"));
  EXPECT_THAT(One("-8x8x8"), HasSubstr("not a whole number"));
  EXPECT_THAT(One("8x2.5x8"), HasSubstr("not a whole number"));
  EXPECT_THAT(One("8x8x4294967296"), HasSubstr("32 bits"));
  EXPECT_THAT(One("8x8x4.000"), HasSubstr("two ways"));
  EXPECT_THAT(One("1,024,512,64"), HasSubstr("thousands separators"));
  EXPECT_THAT(One("[70, 45, 2, 100]"), HasSubstr("third or last"));
  EXPECT_THAT(One("m=1 n=2 k=3 m=4"), HasSubstr("M needs exactly one value"));
}

TEST(ShapeList, SizesMayHaveAnyNames) {
  for (const char* text : {"seq=1024,heads=2\nseq=70\n", "sep=;\nOur sizes;\nseq;heads\r\n1.024;2\r\n70;\r\n",
                           "| seq | heads |\n|--|--|\n| 1024 | 2 |\n| 70 | |\n"})
    EXPECT_EQ(List(text), "seq=1024,heads=2 seq=70 ") << text;
  EXPECT_EQ(List("Year: 2026\nM,N,K\n1,2,3\n"), "1x2x3 ");
}

TEST(ShapeList, EveryFormGivesTheSameShapes) {
  for (const char* text : {
           "# M, N, K\n1024x256x64  # one tile\n\n// batched\n70x45x100x2",
           "1024x256x64\r\n70x45x100x2\r\n",
           "1024,256,64,\r70,45,100,2\r",
           "M,N,K,batch\n1024,256,64,\n70,45,100,2\n,,,\n",
           "sep=;\nOur shapes;;;;\nnote;Batch count;k;n;m\n\"a;\nb\";1;64;256;1.024\nx;2;100;45;70\n",
           "\"M\",\"N\",\"K\",\"B\",\"note\"\n\"1,024\",256,64,1,\"say \"\"#1\"\"\"\n70,45,100,2,\n",
           "#,M,N,K,batch\n1,1024,256,64,1\n2,70,45,100,2\n",
           "# M N batch K\n1024 256 1 64\n70 45 2 100\n",
           "\tM\tN\tK\tbatch\n0\t1024.0\t256\t64\t1\n1\t70\t45\t100\t2\n",
           "| M | N | K | batch |\n|---|---|---|---|\n| 1024 | 256 | 64 | 1 |\n| 70 | 45 | 100 | 2 |\n",
           "name,shape\nfirst,1024x256x64\nsecond,70x45x100x2\n",
           ("GlobalParameters:\n  NumElementsToValidate: 0\n- ProblemSizes:\n  - Exact: [1024, 256, 1, 64]\n"
            "  # - Exact: [1, 1, 1, 1]\n  - Exact: [70, 45, 2, 100]\n"),
           ("#!/bin/sh\nset -e\n./hipblaslt-bench --api_method c -m 1024 -n 256 -k 64 --lda 1024 --b_type "
            "f16_r\n"
            "hipblaslt-bench --sizem=70 --sizen 45 \\\n  -k 100 --batch_count 2\n"),
           ("- {function: matmul, transA: N, transB: T, M: 1024, N: 256, K: 64, lda: 1024, b_type: f16_r}\n"
            "- { rocblas_function: \"rocblas_sgemm\", transA: 'N', M: 70, N: 45, K: 100, batch_count: 2 }\n"),
           ("Query device success: there are 1 devices\nIs supported 1 / Total solutions: 1\n"
            "[0]:transA,transB,batch_count,m,n,k,alpha,us\n    N,N,1,1024,256,64,1,5.5\n"
            "    --Solution index: 73704\nWinner: \n"
            "[12]:transA,transB,batch_count,m,n,k,alpha,us\n    T,N,2,70,45,100,1,3.25\n"),
           ("[0]:transA,m,n,k\n    N,1024,256,64\n"
            "hipblaslt-bench -m 70 -n 45 -k 100 --batch_count 2\nAborted\n"),
           "M N batch K:\n1024 256 1 64\n70 45 2 100\n",
           "shapes = [\n  (1024, 256, 64),\n  (70, 45, 100, 2),\n]\n",
           "```\n1024x256x64\n70x45x100x2\n```\n",
           "shapes:\n  - 1024x256x64\n  - 70x45x100x2\n",
           "[{\"m\": 1024, \"n\": 256, \"k\": 64},\n {\"m\": 70, \"n\": 45, \"k\": 100, \"batch\": 2}]\n",
       }) {
    EXPECT_EQ(List(text), "1024x256x64 70x45x100x2 ") << text;
  }
}

TEST(ShapeList, RefusalsNameTheLine) {
  EXPECT_THAT(List("8x8x8\n\n8x8y8\n"), HasSubstr("list:3: '8x8y8' is not a shape"));
  EXPECT_THAT(List("M,N,K\n8,8\n"), HasSubstr("list:2: '8,8' is not a shape: K is missing"));
  EXPECT_THAT(List("M,N,K\n1,512,8,8\n"), HasSubstr("more cells than the header"));
  EXPECT_THAT(List("M,N,K,m\n1,2,3,4\n"), HasSubstr("second column"));
  EXPECT_THAT(List("- Exact: [1, 1, 1, 1]\n- Range: [[1], [2], [1], [3]]\n"), HasSubstr("list:2:"));
  EXPECT_THAT(List("hipblaslt-bench -m 8 -n 8\n"), HasSubstr("K is missing"));
  EXPECT_THAT(List("M,N,K,note\n1,2,3,\"open\n4,5,6,\n"), HasSubstr("list:2: a quote is never closed"));
  EXPECT_THAT(List("# nothing\n"), HasSubstr("lists no shape"));
}

}  // namespace
}  // namespace wavegate::cli
